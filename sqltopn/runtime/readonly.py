"""A dataclass that takes a third of the time to define, which adds up over a run's many types."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

Instance = TypeVar("Instance")


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def readonly(kw_only: bool = False) -> Callable[[type[Instance]], type[Instance]]:
    """For inner types that are never compared by value. It is mypy that forbids changing them."""
    return dataclass(eq=False, repr=False, kw_only=kw_only)
