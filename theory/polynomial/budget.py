"""A limit on the work that one question about roots may take."""

from dataclasses import dataclass

from kvproof.runtime.progress import Task


class TooHard(ArithmeticError):
    """The roots are too close to the circle for the effort allowed."""


@dataclass
class Budget:
    """Work that may still be done, in units of roughly a microsecond.

    Work is counted and never timed, so that every machine gives the same answer.
    """

    left: float
    task: Task | None = None

    def require(self, amount: float) -> None:
        """Gives up before work that could not be finished. That work is then spent piece by piece."""
        if amount > self.left:
            raise TooHard

    def spend(self, amount: float) -> None:
        self.require(amount)
        self.left -= amount
        if self.task:
            self.task.advance(amount)
