"""A scratch folder in which Coq compiles the sources afresh, and then answers questions about them."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from threading import Lock

from kvproof.evidence.kernel.program import Coq
from kvproof.evidence.kernel.scratch import Scratch
from kvproof.evidence.kernel.sources import ROOT, imports, module, with_imports
from kvproof.runtime import limits
from kvproof.runtime.executor import MOST_PROCESSES, available_cores

_END_OF_ANSWER = "kvproof: end of answer"


@dataclass(frozen=True)
class Question:
    """Commands for Coq, which run once the `sources` are loaded. Its answer is what they print."""

    sources: tuple[str, ...]
    commands: str


@dataclass(frozen=True)
class Rejection:
    """Coq has refused a source or a question."""

    reason: str


Answers = dict[Question, str | Rejection]


class Workspace:
    """Compiles each source of the `library` and answers each question at most once, in the background."""

    def __init__(self, coq: Coq, library: Path) -> None:
        self.coq = coq
        self.library = library
        self._scratch = Scratch()
        self._folder = self._scratch.folder
        # Work starts in the order given, and waits only for earlier work. So the pool cannot jam.
        self._pool = ThreadPoolExecutor(min(available_cores(), MOST_PROCESSES))
        self._compiled: dict[str, Future[Rejection | None]] = {}
        self._answered: dict[Question, Future[Answers]] = {}
        self._running: set[subprocess.Popen[str]] = set()
        self._is_closed = False
        self._lock = Lock()

    def submit(self, questions: Iterable[Question]) -> None:
        """Start on these questions. They share one process, since starting Coq takes longer than most do."""
        new = [question for question in dict.fromkeys(questions) if question not in self._answered]
        if not new:
            return
        for source in with_imports(self.library, (source for item in new for source in item.sources)):
            if source not in self._compiled:
                self._compiled[source] = self._pool.submit(self._compile, source)
        answers = self._pool.submit(self._answer, new, f"Questions{len(self._answered)}.v")
        self._answered.update(dict.fromkeys(new, answers))

    def answer(self, question: Question) -> str | Rejection:
        self.submit([question])
        return self._answered[question].result()[question]

    def is_in_progress(self, question: Question) -> bool:
        return question in self._answered and not self._answered[question].done()

    def close(self) -> None:
        """End any work that is left, and remove the folder."""
        with self._lock:
            self._is_closed = True
            for process in self._running:
                process.kill()
        self._pool.shutdown(cancel_futures=True)
        self._scratch.close()

    def _first_rejection(self, sources: Iterable[str]) -> Rejection | None:
        return next(filter(None, (self._compiled[source].result() for source in sources)), None)

    def _compile(self, source: str) -> Rejection | None:
        if rejection := self._first_rejection(imports(self.library, source)):
            return rejection
        if not (self.library / source).is_file():
            return Rejection(f"the source {source} is missing")
        copy = self._folder / source
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(self.library / source, copy)
        _, error = self._run(source)
        if error is None:
            return None
        line = re.search(r"line (\d+)", error.partition("Error:")[0])
        place = f"{source} at line {line[1]}" if line else source
        return Rejection(f"{self.coq.name} rejected {place}: {_message(error)}")

    def _answer(self, questions: Sequence[Question], file: str) -> Answers:
        answers: Answers = {}
        for question in questions:
            if rejection := self._first_rejection(question.sources):
                answers[question] = rejection
        # Coq stops at an error, so the questions after a faulty one are asked again.
        while remaining := [question for question in questions if question not in answers]:
            (self._folder / file).write_text(_script(remaining), encoding="utf-8")
            printed, error = self._run(file)
            finished = printed.split(_END_OF_ANSWER)[:-1]
            answers.update(zip(remaining, map(str.strip, finished), strict=False))
            if len(finished) < len(remaining):
                reason = f"{self.coq.name} gave no answer: {_message(error or 'it printed nothing')}"
                answers[remaining[len(finished)]] = Rejection(reason)
        return answers

    def _run(self, file: str) -> tuple[str, str | None]:
        """What Coq prints as it compiles the file, and its error if it fails."""
        with self._lock:
            if self._is_closed:
                return "", "it was stopped"
            process = subprocess.Popen(
                [*self.coq.compiler, "-noglob", "-w", "none", "-Q", ".", ROOT, file],
                cwd=self._folder,
                stdin=self._scratch.lease,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
            )
            self._running.add(process)
        _give_way(process)
        try:
            printed, error = process.communicate(timeout=limits.COQ_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            printed, _ = process.communicate()
            error = f"it ran out of its {limits.COQ_SECONDS} seconds"
        with self._lock:
            self._running.remove(process)
        if process.returncode == 0:
            return printed, None
        return printed, error or f"it ended with the status {process.returncode}"


def _give_way(process: "subprocess.Popen[str]") -> None:
    """Coq takes only the time that the other checks leave, since they cannot always fill every core."""
    if hasattr(os, "setpriority"):
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, os.getpriority(os.PRIO_PROCESS, 0) + 10)


def _script(questions: Sequence[Question]) -> str:
    """Each question is in a module of its own, so that what it imports does not reach the next."""
    lines = [files(__package__).joinpath("prelude.v").read_text(encoding="utf-8")]
    sources = dict.fromkeys(source for question in questions for source in question.sources)
    lines += [f"Require {module(source)}." for source in sources]
    for number, question in enumerate(questions):
        lines += [f"Module Question{number}.", question.commands, f"End Question{number}."]
        lines.append(f'Goal True. idtac "{_END_OF_ANSWER}". Abort.')
    return "\n".join(lines) + "\n"


def _message(error: str) -> str:
    """The end of Coq's message, on one line. It may start with a long list of the hypotheses."""
    text = " ".join(error.rpartition("Error:")[2].split()).removesuffix(".")
    return text if len(text) <= 200 else f"...{text[-200:]}"
