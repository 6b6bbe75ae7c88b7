"""The queues and numbers of levels that a table runs over."""

from collections.abc import Iterable

from kvproof.evidence.table import Row, several
from kvproof.model.numbers import Number, level_count
from kvproof.model.queue import Queue

Levels = Iterable[Number] | Number


def level_counts(levels: Levels) -> list[int | str]:
    """Each number of levels as a table shows it: a whole number, or "inf"."""
    given = levels if isinstance(levels, Iterable) and not isinstance(levels, str) else [levels]
    return [level_count(count) or "inf" for count in given]


class QueueGrid:
    """Some queues. A parameter that differs among them becomes a column, and the others go in one note."""

    def __init__(self, queues: Iterable[Queue] | Queue) -> None:
        self.queues = several(queues, Queue, "queues")
        self.stated = [queue.stated() for queue in self.queues]
        names = dict.fromkeys(name for stated in self.stated for name in stated)
        self._varied = [name for name in names if self._varies(name)]
        self._fixed = [name for name in names if not self._varies(name)]

    def _varies(self, name: str) -> bool:
        return len({stated.get(name) for stated in self.stated}) > 1

    @property
    def notes(self) -> tuple[str, ...]:
        """The parameters that all the queues share, and then the queues' own notes without repeats."""
        notes = []
        if self._fixed:
            shared = ", ".join(f"{name} {self.stated[0][name]}" for name in self._fixed)
            notes.append(f"In every row: {shared}.")
        notes.extend(dict.fromkeys(note for queue in self.queues for note in queue.notes))
        return tuple(notes)

    def cells(self, queue: Queue) -> Row:
        stated = queue.stated()
        return {name: stated.get(name) for name in self._varied}
