"""Turn functions that make a value from options into options that Typer can see."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

Function = Callable[..., Any]

_GROUP_FOR: dict[object, Function] = {}


def group(title: str, /, **other_titles: str) -> Callable[[Function], Function]:
    """The function makes its return type for any command that takes one.

    In --help its options stand under `title`. Each of `other_titles` starts at that parameter.
    """

    def register(function: Function) -> Function:
        sections, current = {}, title
        for name in inspect.signature(function).parameters:
            sections[name] = current = other_titles.get(name, current)
        function.sections = sections  # type: ignore[attr-defined]
        _GROUP_FOR[function.__annotations__["return"]] = function
        return function

    return register


def with_options(before: str, options: Mapping[str, object]) -> Callable[[Function], Function]:
    """Show Typer these options, which come from a registry, in place of a group's **keywords."""

    def add(function: Function) -> Function:
        *own, _ = inspect.signature(function).parameters.values()
        at = [parameter.name for parameter in own].index(before)
        own[at:at] = [own[at].replace(name=name, annotation=hint) for name, hint in options.items()]
        function.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
        return function

    return add


def with_groups(command: Function) -> Function:
    """Show Typer a group's options in place of each parameter whose type that group makes."""
    own = inspect.signature(command).parameters.values()
    groups = {
        p.name: make for p in own for made, make in _GROUP_FOR.items() if p.annotation == made
    }
    members = {name: inspect.signature(make).parameters for name, make in groups.items()}

    @wraps(command)
    def expanded(**values: Any) -> Any:
        built = {
            name: make(**{option: values.pop(option) for option in members[name]})
            for name, make in groups.items()
        }
        return command(**values, **built)

    parameters = [
        member.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for parameter in own
        for member in (
            members[parameter.name].values() if parameter.name in groups else [parameter]
        )
    ]
    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {member.name: member.annotation for member in parameters}
    expanded.sections = {  # type: ignore[attr-defined]
        name: title for made in groups.values() for name, title in vars(made)["sections"].items()
    }
    return expanded
