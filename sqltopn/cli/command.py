"""What all commands have in common: help in sections, and no option that is silently dropped."""

import re
from collections import Counter
from typing import Any

from typer import TyperException
from typer.core import TyperCommand

from sqltopn.errors import UsageError, without_credentials
from sqltopn.model.question import Measure


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if percentile := next(filter(None, map(re.compile(r"--(p\d+)").fullmatch, args)), None):
            raise UsageError(f"a percentile is a measure: write --measure '{percentile[1]}(COL)'")
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            takes_one = not option.multiple and not getattr(option, "is_flag", False)
            if count > 1 and takes_one and not ctx.resilient_parsing:
                extra = f"'{option.name}(COL)'" if option.name in list(Measure) else "X"
                more = f". For more columns, add --with {extra}."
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
        titles = getattr(self.callback, "sections", {})
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            usual = "Arguments" if parameter.param_type_name == "argument" else "Options"
            if record := parameter.get_help_record(ctx):
                sections.setdefault(titles.get(parameter.name, usual), []).append(record)
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records)
