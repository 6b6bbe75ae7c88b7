"""Bounds on every size that can explode. docs/reference/limits.md lists them for users."""

from decimal import Decimal

from kvproof.runtime.errors import InputError

NUMBER_LENGTH = 2_000
EXPONENT = 100
LIST_ITEMS = 1_048_576
DIGITS = 1_000
PRECISION_BITS = 16_384

BALL_LEVELS = 131_072
FLOAT_LEVELS = 1_048_576
LEVEL_DIGITS = 10**7
POWER_BITS = 65_536
SUM_BITS = 2**22
EXACT_LEVEL_BITS = 6 * 10**7
SYMBOLIC_LEVELS = 50
ATOMS = 1_000_000
RATIO_BITS = 10**9

SIMULATED_LEVELS = 4_194_304
SIMULATED_SLICES = 10**12
LANE_SLICES = 1_000
REPLICATIONS = 100_000
WORKERS = 1_024
BACKLOG = 1_048_576
SERVERS = 10_000
JOB_CLASSES = 1_000


def at_most(value: int, limit: int, what: str, remedy: str) -> None:
    """Refuse work beyond a limit before any of it is done."""
    if value > limit:
        shown = f"{value:,}" if value < 10**16 else f"{Decimal(value):.1e}"
        raise InputError(f"{what} is {shown}, above the limit of {limit:,}. {remedy}")


LOG_BYTES = 4 * 2**30

DECODE_LENGTH = 262_144
ALL_ROOTS_LENGTH = 2_049
SYMBOLIC_LENGTH = 128
SYMBOL_STAGES = 2_048
ELIMINATION_LENGTH = 24
ELIMINATION_BITS = 30_000
LISTED_CYCLES = 100_000
GRAPH_LENGTH = 14
DRAWN_LENGTH = 8

STEPS = 10**7
STATE_CELLS = 5 * 10**7
CELL_STEPS = 10**11
EXACT_CELL_STEPS = 10**7
EXACT_BITS = 8_192
WHOLE_CELL_STEPS = 5 * 10**8

CERTIFIED_LEVELS = 64
FREE_LEVELS = 32
TRANSFORM_TERMS = 10**8
RANK_AGES = 100_000
SWEEP_POINTS = 100_000
ARRAY_POINTS = 10**8

EVALUATIONS = 10**8
STATEMENT_LENGTH = 100_000
PROOF_SECONDS = 20
COQ_SECONDS = 600

ENGINE_TOKENS = 10**12
REQUEST_STEPS = 10**10
HISTORY_ROWS = 10**7
ADVICE_REQUEST_STEPS = 5 * 10**7
