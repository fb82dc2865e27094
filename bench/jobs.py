"""What bench/all.py times. A job runs in a Bench, which holds the inputs of one size."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, cast

from processes import Cost

T = TypeVar("T")


@dataclass
class Bench:
    folder: Path
    factor: int
    made: dict[object, object] = field(default_factory=dict)

    def once(self, make: Callable[["Bench"], T]) -> T:
        """So a job that leaves another's input is timed and used in one go."""
        if make not in self.made:
            self.made[make] = make(self)
        return cast(T, self.made[make])


@dataclass(frozen=True)
class Size:
    count: int  # at 1x
    unit: str
    # If so, its cost should not grow at all: say, one episode out of a store of many.
    is_context: bool = False


@dataclass(frozen=True)
class Job:
    label: str
    covers: str  # the command, or the route's path and MCP method
    size: Size | None
    work: Callable[[Bench, int], Cost]
    needs: tuple[Callable[[Bench], Any], ...] = ()

    def __call__(self, bench: Bench) -> Cost:
        for need in self.needs:
            bench.once(need)
        return self.work(bench, self.size.count * bench.factor if self.size else 1)
