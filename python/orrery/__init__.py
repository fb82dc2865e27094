"""What a toolkit may say about its functions. All of it is optional."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

__all__ = ["ToolError", "Type", "tool"]

STAGES = ("query", "computation", "analysis", "visualization")

Function = TypeVar("Function", bound=Callable[..., object])


@dataclass(frozen=True)
class Type:
    """A scientific type and a unit: `Annotated[float, Type("wavelength", "nm")]`."""

    name: str = ""
    unit: str = ""


class ToolError(Exception):
    """A failure whose message the model reads as it is."""


def tool(*, discipline: str = "", stage: str = "computation") -> Callable[[Function], Function]:
    """Files a function under a discipline and a stage."""
    if stage not in STAGES:
        raise ValueError(f"the stage {stage!r} is not one of {', '.join(STAGES)}")

    def declare(function: Function) -> Function:
        vars(function)["_orrery"] = {"discipline": discipline, "stage": stage}
        return function

    return declare
