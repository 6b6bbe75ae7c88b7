"""`kvproof engine` and `kvproof advise`."""

from typing import TYPE_CHECKING, Annotated

from kvproof.cli.log_options import with_log
from kvproof.cli.options import Json, Plot, option, switch
from kvproof.cli.output import answer
from kvproof.cli.shared_flags import sharing
from kvproof.render.figures import plot_target, save

if TYPE_CHECKING:
    from kvproof.model.engine import Config
    from kvproof.traces.log import Log

Rate = Annotated[
    str | None,
    option(
        "R|inf",
        "Stretch the log's arrivals to R a second, or make all ready at once. "
        "A log without times, or a benchmark that offers no rate, gets Poisson arrivals.",
        "--rate",
    ),
]
Seed = Annotated[str, option("S", "Draw other Poisson arrivals for a log without times.")]


def _config(
    kv_tokens: Annotated[str, option("N", "The size of the KV cache in tokens, as vLLM logs it.")],
    preset: Annotated[
        str | None,
        option("a100|h100|b200", "The defaults of 'vllm serve' on that GPU, prefix caching included."),
    ] = None,
    block_size: Annotated[str, option("N", "The tokens in a block.")] = "16",
    max_num_seqs: Annotated[
        str | None, option("N", "The most requests running at once. Default: the preset's, or 256.")
    ] = None,
    max_num_batched_tokens: Annotated[
        str | None, option("N", "The most tokens computed in a step. Default: the preset's, or 8192.")
    ] = None,
    prefix_caching: Annotated[
        bool | None,
        switch(
            "--prefix-caching/--no-prefix-caching", "Reuse cached blocks. Default: on only with a preset."
        ),
    ] = None,
    hash_block_size: Annotated[
        str | None,
        option(
            "N",
            "The prompt tokens that each of the log's hash_ids stands for. Default: its format's, or 512.",
        ),
    ] = None,
    replicas: Annotated[
        str, option("N", "The number of engines, which are sent the requests in turn.")
    ] = "1",
    watermark: Annotated[str, option("SHARE", "The share of the cache that admission leaves free.")] = "0",
    concurrency: Annotated[
        str | None,
        option("N|inf", "The most requests in flight on a replica. Default: a benchmark's own limit."),
    ] = None,
    evict: Annotated[
        str, option("keep|restart", "Whether a preempted request keeps its tokens, as in vLLM.")
    ] = "keep",
    step_time: Annotated[
        str | None,
        option(
            "BASE,PREFILL,CACHE",
            "Seconds for a step, for each token prefilled and for each token in the cache. "
            "Without it, rates are per step and all requests are ready at once.",
        ),
    ] = None,
) -> "Config":
    from kvproof.model.engine import config

    return config(
        kv_tokens,
        preset=preset,
        block_size=block_size,
        max_num_seqs=max_num_seqs,
        max_num_batched_tokens=max_num_batched_tokens,
        watermark=watermark,
        concurrency=concurrency,
        evict=evict,
        step_time=step_time,
        prefix_caching=prefix_caching,
        hash_block_size=hash_block_size,
        replicas=replicas,
    )


with_config = sharing(config=_config)


@with_log
@with_config
def engine(
    log: "Log",
    config: "Config",
    arrival_rate: Rate = None,
    seed: Seed = "0",
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """Run a log through vLLM's scheduling rules."""
    from kvproof.engine import documents, figures, text
    from kvproof.engine.simulation import simulate

    target = plot_target(plot, log.path)
    run = simulate(log, config, arrival_rate=arrival_rate, seed=seed)
    if target:
        save(figures.timeline(run), target)
    answer(as_json, lambda: documents.document(run), lambda: text.text(run), run.notes)


@with_log
@with_config
def advise(
    log: "Log",
    config: "Config",
    arrival_rate: Rate = None,
    seed: Seed = "0",
    ttft_p99: Annotated[
        str | None,
        option(
            "SECONDS",
            "A target for the p99 time to first token. Gives the highest rate for one replica, and the "
            "fewest replicas and smallest cache for the arrivals.",
        ),
    ] = None,
    out: Annotated[str | None, option("DIR", "Also write advice.html, advice.json and advice.png.")] = None,
    plot: Plot = None,
    as_json: Json = False,
) -> None:
    """The rate that a cache allows, what a latency target takes, and whether to change a flag."""
    from kvproof.engine import figures
    from kvproof.engine.advice import documents, page, text
    from kvproof.engine.advice.findings import advise

    target = plot_target(plot, log.path)
    folder = None if out is None else page.checked_folder(out)
    advice = advise(log, config, arrival_rate=arrival_rate, seed=seed, ttft_p99=ttft_p99)
    if folder:
        page.write(advice, log.name, folder)
    if target:
        save(figures.advice(advice), target)
    answer(as_json, lambda: documents.document(advice), lambda: text.text(advice), advice.notes)
