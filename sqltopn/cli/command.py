"""Adapt Typer to our commands: shared groups of options, help in sections, stricter parsing.

A group is a function from options to one value, such as a Question. A command just takes a
parameter of that type. `with_groups` gives Typer the group's options in its place, and calls the
group to build the value.
"""

import inspect
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from functools import wraps
from typing import Any

from typer import TyperException
from typer.core import TyperCommand

from sqltopn.errors import UsageError, without_credentials
from sqltopn.model.formulas import Measure

Function = Callable[..., Any]

HELP_OPTIONS = ["-h", "--help"]
# The group that builds each type.
_GROUP_FOR: dict[object, Function] = {}


def group(title: str, /, **other_titles: str) -> Callable[[Function], Function]:
    """Register a function as the group that builds its return type.

    In --help its options stand under `title`. Each of `other_titles` starts a new section at the
    parameter of that name. If it takes other groups, by `with_groups`, they keep their titles,
    and one with no options of its own has the title "".
    """

    def register(function: Function) -> Function:
        sections, current = {}, title
        for name in inspect.signature(function).parameters:
            sections[name] = current = other_titles.get(name, current)
        function.sections = sections | getattr(function, "sections", {})  # type: ignore[attr-defined]
        _GROUP_FOR[function.__annotations__["return"]] = function
        return function

    return register


def with_options(before: str, options: Mapping[str, object]) -> Callable[[Function], Function]:
    """Replace a group's **keywords by these options, which come from a registry.

    `options` maps names to annotations. They are put in `before` the parameter of that name, and
    have its default.
    """

    def add(function: Function) -> Function:
        *own, _ = inspect.signature(function).parameters.values()
        at = [parameter.name for parameter in own].index(before)
        own[at:at] = [own[at].replace(name=name, annotation=hint) for name, hint in options.items()]
        function.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
        return function

    return add


def with_groups(command: Function, without: Collection[str] = ()) -> Function:
    """Wrap a command so that Typer sees a group's options in place of the value that it builds.

    The options named in `without` are left out, and keep their defaults.
    """
    own = inspect.signature(command).parameters.values()
    groups = {
        parameter.name: make
        for parameter in own
        for built_type, make in _GROUP_FOR.items()
        if parameter.annotation == built_type
    }
    members = {name: inspect.signature(make).parameters for name, make in groups.items()}

    @wraps(command)
    def expanded(**values: Any) -> Any:
        built = {
            name: make(
                **{option: values.pop(option) for option in members[name] if option not in without}
            )
            for name, make in groups.items()
        }
        return command(**values, **built)

    parameters = [
        option.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for parameter in own
        # A parameter that is no group stands for itself.
        for option in members.get(parameter.name, {parameter.name: parameter}).values()
        if option.name not in without
    ]
    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = command.__annotations__ | {
        member.name: member.annotation for member in parameters
    }
    expanded.sections = {  # type: ignore[attr-defined]
        name: title for made in groups.values() for name, title in vars(made)["sections"].items()
    }
    return expanded


class Command(TyperCommand):
    """A command with its help in sections, which never drops an option silently."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse an option that takes one value but is repeated: Typer would keep the last.

        It also explains --p95 and the like, and keeps passwords out of Typer's own messages.
        """
        percentiles = [word[2:] for word in args if re.fullmatch(r"--p\d+", word)]
        if percentiles and any(option.name == "measure" for option in self.params):
            raise UsageError(f"a percentile is a measure: write --measure '{percentiles[0]}(COL)'")
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            takes_one = not option.multiple and not getattr(option, "is_flag", False)
            if count > 1 and takes_one and not ctx.resilient_parsing:
                extra = f"'{option.name}(COL)'" if option.name in list(Measure) else "X"
                more = f". Give the others as --with {extra}."
                raise UsageError(
                    f"{option.opts[-1]} takes one value, but was given {count} times"
                    + (more if option.name in [*Measure, "measure"] else "")
                )
        try:
            return super().parse_args(ctx, args)
        except TyperException as error:  # It may quote an argument.
            error.message = without_credentials(error.message)
            raise

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Write the options in --help under the titles that their groups give them."""
        titles = getattr(self.callback, "sections", {})
        sections: dict[str, list[tuple[str, str]]] = {}
        arguments_first = sorted(self.get_params(ctx), key=lambda p: p.param_type_name == "option")
        for parameter in arguments_first:
            usual = "Arguments" if parameter.param_type_name == "argument" else "Options"
            if record := parameter.get_help_record(ctx):
                sections.setdefault(titles.get(parameter.name, usual), []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)
