"""The one orchestrator. The command line, the API and the shell each call it once for a request.

It finds the input, refuses outputs that must not be written, does the work, writes what was asked
for, and passes on the notices. Each method loads what it needs, so that a command starts quickly.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from sqltopn import safeguards
from sqltopn.errors import UsageError
from sqltopn.lookups.files import find_lookups
from sqltopn.model.account import Account
from sqltopn.model.options import Files, JobOptions, ReadOptions, Strategy
from sqltopn.model.question import Question
from sqltopn.model.results import Ranking, Rows
from sqltopn.model.schema import SCHEMAS
from sqltopn.output.destination import NO_OUTPUT, Destination, Sink
from sqltopn.output.writers import BY_SUFFIX, WRITERS, send
from sqltopn.output.writers.json import to_json
from sqltopn.output.writers.people import TableWriter
from sqltopn.ranking import top as exact
from sqltopn.ranking.failing_row import naming_failing_row
from sqltopn.reader.dataset import require_fitting_options
from sqltopn.reader.sources import Source, find_source
from sqltopn.runtime.engine import Engine
from sqltopn.stores.base import NotFound

if TYPE_CHECKING:
    from sqltopn.adhoc.session import Session
    from sqltopn.looking.spelling import Spelling
    from sqltopn.model.jobs import ComparisonResult, JobResult
    from sqltopn.model.look import LookOptions, LookResult
    from sqltopn.output.documents import AnyResult


@dataclass(frozen=True)
class Workspace:
    """The setting of one request. With no `output`, results are only returned.

    No output may replace or join the `protected` sources, or a file that `protected_sql` names.
    Nor may it replace one of the `inputs`, a list to which it adds the files that it finds.
    """

    engine: Engine
    notify: Callable[[Iterable[str]], None]
    output: Destination | None = None
    protected: Sequence[Source] = ()
    protected_sql: Sequence[str] = ()
    inputs: list[str] = field(default_factory=list)
    # The folder of --cache.
    cache: Path | None = None

    def require_format(self, is_ranked: bool) -> None:
        """Refuse a format that does not suit the result, or whose library is missing."""
        WRITERS[self._target.format].require(is_ranked)

    def look(
        self, files: Files | Source, options: "LookOptions", spell: "Spelling | None" = None
    ) -> "LookResult":
        """Take a look. Its suggestions are for a terminal, unless told how to `spell` them."""
        from sqltopn.looking.run import look
        from sqltopn.looking.spelling import for_a_terminal

        self.require_format(is_ranked=False)
        source = self._find(files, Question(where=options.where))
        with self.engine.in_utc():
            found, account = look(
                self.engine, self._cached(source), options, spell or for_a_terminal
            )
        # A format for people has the notices in it.
        self._deliver(found, account, source.options, () if self._is_shown else found.notices)
        return found

    def top(self, files: Files | Source, question: Question) -> Ranking:
        self.require_format(is_ranked=True)
        source = self._find(files, question)
        with self._answering(source, question):
            ranking = exact.top(self.engine, self._cached(source), question)
        # With an output, the warnings go along with the result.
        notices = ranking.notices if self.output else (*ranking.warnings, *ranking.notices)
        self._deliver(ranking, ranking.account, source.options, notices)
        return ranking

    def top_sql(self, files: Files | Source, question: Question) -> str:
        source = self._find(files, question)
        if self._target.path or source.options.rejects:
            raise UsageError("--show-sql only prints, so it takes neither -o nor --rejects")
        sql = exact.top_sql(self.engine, source, question)
        if self.output:
            Sink(self.engine, Destination()).text([sql + "\n"])
        return sql

    def map_reduce(
        self,
        files: Files | Source,
        question: Question,
        job: JobOptions,
        strategy: Strategy | None,
        with_bounds: bool = False,
        counters: Path | None = None,
    ) -> "JobResult":
        from sqltopn.mapreduce.strategies import map_reduce

        self.require_format(is_ranked=True)
        source = self._find(files, question, counters)
        with self._answering(source, question):
            result = map_reduce(self.engine, self._cached(source, job), question, job, strategy)
        if counters:
            document = to_json(asdict(result.counters)) + "\n"
            Sink(self.engine, self._target._replace(path=counters)).text([document])
        ranking = result.labelled
        if result.bounds and (with_bounds or WRITERS[self._target.format].for_people):
            ranking = result.bounds.added_to(ranking)
        notices = (*ranking.notices, *result.notes, *(result.warnings if self.output else ()))
        self._deliver(ranking, ranking.account, source.options, notices)
        return result

    def compare(
        self,
        files: Files | Source,
        question: Question,
        job: JobOptions,
        strategies: Sequence[Strategy],
        is_check: bool = False,
        with_curves: bool = True,
    ) -> "ComparisonResult":
        from sqltopn.mapreduce.compare import compare

        self.require_format(is_ranked=True)
        source = self._find(files, question)
        with self._answering(source, question):
            comparison = compare(
                self.engine,
                self._cached(source, job),
                question,
                job,
                strategies,
                is_check,
                with_curves,
            )
        # A format for people opens with the warning of one split, which need not be said again.
        notices = comparison.other_notices if self._is_shown else comparison.notices
        self._deliver(comparison, comparison.account, source.options, notices)
        return replace(comparison, account=comparison.facts.account)

    def export(self, files: Files) -> None:
        from sqltopn.adhoc.tables import Export

        self.require_format(is_ranked=False)
        source = self._find(files, Question())
        engine, target, writer = self.engine, self._target, WRITERS[self._target.format]
        export = Export(engine, self._cached(source), writer.keeps_spelling)
        # What was printed cannot be taken back, so that needs a draft too, or a check beforehand.
        if not (writer.reads_once and (target.path or export.suits_a_temporary_file)):
            checked = export.checked()
            rows = replace(checked.outcome, notices=checked.account.notices)
            self._deliver(rows, checked.account, source.options, rows.notices)
            return
        sink = Sink(engine, target)
        with sink.file() if target.path else sink.printed_file() as draft:
            written = export.written(lambda rows: send(engine, rows, target._replace(draft=draft)))
            self._write_rejects(written.account, source.options.rejects)
        self.notify([*written.outcome, *written.account.notices])

    def open_session(self, tables: Mapping[str, Files], reading: ReadOptions) -> "Session":
        from sqltopn.adhoc.session import Session

        session = Session(self.engine, self.notify, self._cached, reading)
        self.attach(session, tables, reading)
        return session

    def attach(self, session: "Session", tables: Mapping[str, Files], reading: ReadOptions) -> None:
        """`reading` is only for its --rejects, which gets those of all these tables."""
        for name, files in tables.items():
            session.attach(name, SCHEMAS[files.kind], files.paths, files.reading)
        require_fitting_options([session.table(name).dataset for name in tables], reading)
        _refuse_idle_sheet([session.table(name).source for name in tables], reading)
        self._check_targets([table.source for table in session.tables], (), reading.rejects)
        accounts = (session.table(name).checked.account for name in tables)
        self._write_rejects(sum(accounts, Account()), reading.rejects)

    def sql(self, session: "Session", statements: Sequence[str]) -> Rows | None:
        """Standard output gets every result, and a file the last, which is also returned."""
        self._check_targets([], statements)
        result = None
        for number, statement in enumerate(statements, 1):
            result, is_last = session.run(statement), number == len(statements)
            if is_last:
                self._check_path_tables(session)
            if result and self.output and (is_last or not self.output.path):
                self._send(result)
            elif result and not is_last:  # It may have effects.
                self.engine.drop(self.engine.store(result.relation.select("*").sql))
        if self._target.path and not result:
            raise UsageError("-o needs the last statement to be a query")
        return result

    def _check_path_tables(self, session: "Session") -> None:
        """Do for the paths in statements what `attach` does, once all of them are known."""
        reading, tables = session.reading, session.tables
        if not tables and reading != ReadOptions():
            raise UsageError(
                "reading options are for --table and for a path in FROM, and there is none"
            )
        if session.path_tables:
            require_fitting_options([table.dataset for table in tables], reading)
            _refuse_idle_sheet([table.source for table in tables], reading)
            # The file of --rejects is ours by now, and gets their rows too.
            again = replace(self, output=self._target._replace(force=True))
            again._check_targets([table.source for table in tables], (), reading.rejects)
            again._write_rejects(session.account, reading.rejects)

    def write(self, result: "AnyResult") -> None:
        from sqltopn.model.look import LookResult

        self.require_format(is_ranked=not isinstance(result, Rows | LookResult))
        self._check_targets([], ())
        self._send(result)

    def _send(self, result: "AnyResult") -> None:
        if self.output:
            with nullcontext() if isinstance(result, Rows) else self.engine.in_utc():
                self.notify(send(self.engine, result, self.output))

    @contextmanager
    def _answering(self, source: Source, question: Question) -> Iterator[None]:
        """The machine's time zone plays no part in a question."""
        with self.engine.in_utc(), naming_failing_row(self.engine, source, question):
            yield

    @property
    def _is_shown(self) -> bool:
        """Tell whether the result goes to standard output in a format for people."""
        return bool(self.output and not self.output.path and WRITERS[self.output.format].for_people)

    @property
    def _target(self) -> Destination:
        return self.output or NO_OUTPUT

    def _find(self, files: Files | Source, question: Question, *others: Path | None) -> Source:
        lookups = find_lookups(self.engine, files, question)
        if isinstance(files, Files):
            files = find_source(self.engine, SCHEMAS[files.kind], files.paths, files.reading)
        if paths := question.earlier_paths:
            try:
                files = files.beside(find_source(self.engine, files.schema, paths, files.options))
            except NotFound as error:
                hint = "For the periods before, write --against previous."
                raise NotFound(f"{error}\n{hint}") from None
        _refuse_idle_sheet([files], files.options)
        files = files._replace(lookups=lookups)
        self._check_targets(files.with_lookups, question.conditions, files.options.rejects, *others)
        return files

    def _cached(self, source: Source, job: JobOptions | None = None) -> Source:
        if not self.cache:
            return source
        from sqltopn.cache import ColumnCache

        size = job.split_size if job else None
        return source._replace(cache=ColumnCache(self.engine, self.cache, source.files, size))

    def _check_targets(
        self, sources: Sequence[Source], sql: Sequence[str], *other_outputs: Path | None
    ) -> None:
        self.inputs.extend(file.address for source in sources for file in source.files)
        for path in filter(None, [self._target.path, *other_outputs]):
            named = safeguards.files_named_in([*sql, *self.protected_sql])
            safeguards.refuse_output(path, [*sources, *self.protected], [*named, *self.inputs])
        if self.output and not self.output.path:
            safeguards.refuse_redirection(sources)
        self._target.check(other_outputs)

    def _deliver(
        self,
        result: "AnyResult",
        account: Account,
        reading: ReadOptions,
        notices: Sequence[str],
    ) -> None:
        self._write_rejects(account, reading.rejects)
        self._send(result)
        self.notify(notices)

    def _write_rejects(self, account: Account, path: Path | None) -> None:
        """Write the bad rows as CSV, or in the format of the suffix, with --force and --raw."""
        if path:
            writer = BY_SUFFIX.get(path.suffix.lower())
            suits = writer and writer.takes_any_rows and not isinstance(writer, TableWriter)
            form = writer.name if writer and suits else "csv"
            target = self._target._replace(format=form, path=path)
            notices = send(self.engine, Rows(account.rejects(self.engine)), target)
            self.notify(f"{path}: {notice}" for notice in notices)


def _refuse_idle_sheet(sources: Sequence[Source], reading: ReadOptions) -> None:
    picks = [file.pick for source in sources for file in source.files]
    if reading.sheet and picks and all(picks):
        raise UsageError(f"give --sheet or FILE[NAME], not both: [{picks[0]}] picks the sheet")
