"""Carry out a request. The command line, the API and the shell each call a Workspace once.

It finds the input, refuses outputs that must not be written, does the work, writes what was asked
for, and passes on the notices. Each method imports what it needs, so that a command starts quickly.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from sqltopn import safeguards
from sqltopn.errors import UsageError
from sqltopn.lookups.files import JoinedSource, find_lookups
from sqltopn.model.account import Account
from sqltopn.model.options import Files, JobOptions, ReadOptions, Strategy
from sqltopn.model.question import Question
from sqltopn.model.results import Ranking, Rows
from sqltopn.model.schema import SCHEMAS
from sqltopn.output.destination import NO_OUTPUT, Destination, Sink
from sqltopn.output.writers import BY_SUFFIX, WRITERS, send
from sqltopn.output.writers.json import to_json
from sqltopn.output.writers.people import PictureWriter, TableWriter
from sqltopn.ranking import top as exact
from sqltopn.ranking.failing_row import naming_failing_row
from sqltopn.reader.dataset import require_fitting_options
from sqltopn.reader.sources import Source, find_source
from sqltopn.runtime.engine import Engine

if TYPE_CHECKING:
    from sqltopn.adhoc.session import Session
    from sqltopn.adhoc.tables import AttachedTable
    from sqltopn.looking.spelling import Spelling
    from sqltopn.model.jobs import ComparisonResult, JobResult
    from sqltopn.model.look import LookOptions, LookResult
    from sqltopn.output.documents import AnyResult


@dataclass(frozen=True)
class Workspace:
    """The setting of one request. With no `output`, results are only returned.

    No output may replace or join the `protected` sources, one of the `inputs`, or a file that
    `protected_sql` names. To those two lists it adds the files that it finds and the SQL it runs.
    """

    engine: Engine
    notify: Callable[[Iterable[str]], None]
    output: Destination | None = None
    protected: Sequence[Source] = ()
    protected_sql: list[str] = field(default_factory=list)
    inputs: list[str] = field(default_factory=list)
    # The folder of --cache.
    cache: Path | None = None

    def require_format(self, is_ranked: bool) -> None:
        """Refuse a format that does not suit the result, or whose library is missing."""
        WRITERS[self._target.format].require(is_ranked)

    def look(
        self, files: Files | Source, options: "LookOptions", spell: "Spelling | None" = None
    ) -> "LookResult":
        """Describe each column of a table.

        The commands that it suggests are for a terminal, unless it is told how to `spell` them.
        """
        from sqltopn.looking.run import look
        from sqltopn.looking.spelling import for_a_terminal

        self.require_format(is_ranked=False)
        source = self._find(files, Question(where=options.where))
        with self.engine.in_utc():
            found, account = look(
                self.engine, self._with_cache(source), options, spell or for_a_terminal
            )
        # A format for people has the notices in it.
        self._deliver(
            found, account, source.options, () if self._prints_for_people else found.notices
        )
        return found

    def top(self, files: Files | Source, question: Question) -> Ranking:
        """Find the exact ranking, and write it to the output."""
        with self._answering(files, question) as source:
            ranking = exact.top(self.engine, source, question)
        # A writer shows the warnings with the result. With no output, they must be notices.
        notices = ranking.notices if self.output else (*ranking.warnings, *ranking.notices)
        self._deliver(ranking, ranking.account, source.options, notices)
        return ranking

    def top_sql(self, files: Files | Source, question: Question) -> str:
        """Return SQL that gives the ranking in plain DuckDB, and print it if there is an output."""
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
        """Rank by a map-reduce job, and write the ranking and any file of `counters`.

        Formats for people get a column for any upper bounds, and `with_bounds` all formats do.
        """
        from sqltopn.mapreduce.strategies import map_reduce

        with self._answering(files, question, job, counters) as source:
            result = map_reduce(self.engine, source, question, job, strategy)
        if counters:
            document = to_json(asdict(result.counters)) + "\n"
            Sink(self.engine, self._target._replace(path=counters)).text([document])
        ranking = result.labelled
        if result.bounds and (with_bounds or WRITERS[self._target.format].for_people):
            ranking = result.bounds.added_to(ranking)
        notices = [*ranking.notices, *result.notes]
        if result.warning and self.output:
            notices.append(result.warning)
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
        """Hold strategies against the exact ranking, and write the comparison.

        `is_check` stands for --check. `with_curves` asks for the trials that a plot of recall
        against cost needs.
        """
        from sqltopn.mapreduce.compare import compare

        with self._answering(files, question, job) as source:
            comparison = compare(
                self.engine, source, question, job, strategies, is_check, with_curves
            )
        # A format for people opens with the warning of one split, which need not be said again.
        shown = comparison.split_warning if self._prints_for_people else None
        notices = [notice for notice in comparison.notices if notice != shown]
        self._deliver(comparison, comparison.account, source.options, notices)
        return replace(comparison, account=comparison.facts.account)

    def export(self, files: Files) -> None:
        """Write every row, clean and typed, to the output."""
        from sqltopn.adhoc.tables import Export

        self.require_format(is_ranked=False)
        source = self._find(files, Question())
        engine, target, writer = self.engine, self._target, WRITERS[self._target.format]
        export = Export(engine, self._with_cache(source), writer.keeps_spelling)
        # The quick way checks the rows while it writes them to a draft, which a bad row discards.
        # If the writer reads them twice, or a draft to print would be too large, check them first.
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
        """Start a session for users' SQL, with these tables attached and all read by `reading`."""
        from sqltopn.adhoc.session import Session

        session = Session(self.engine, self.notify, self._with_cache, reading)
        for name, files in tables.items():
            session.attach(name, files._replace(reading=reading))
        self.check_tables(session.tables.values(), reading)
        return session

    def check_tables(self, tables: Collection["AttachedTable"], reading: ReadOptions) -> None:
        """Refuse options that suit none of these attached tables, and write their --rejects."""
        sources = [table.source for table in tables]
        require_fitting_options([table.dataset for table in tables], reading)
        _refuse_unused_sheet(sources, reading)
        self._check_targets(sources, reading.rejects)
        accounts = (table.checked.account for table in tables)
        self._write_rejects(sum(accounts, Account()), reading.rejects)

    def sql(
        self, tables: Mapping[str, Files], reading: ReadOptions, statements: Sequence[str]
    ) -> tuple[Rows | None, "Session"]:
        """Run the statements on the tables, and return the result of the last with its session.

        Standard output gets every result, but a file only the last.
        """
        self.require_format(is_ranked=False)
        self.protected_sql.extend(statements)
        session = self.open_session(tables, reading)
        result = None
        for number, statement in enumerate(statements, 1):
            result, is_last = session.run(statement), number == len(statements)
            if is_last:
                self._check_path_tables(session)
            if result and self.output and (is_last or not self.output.path):
                self._send(result)
            elif result and not is_last:  # Run a query that nobody sees, since it may have effects.
                self.engine.drop(self.engine.store(result.relation.select("*").sql))
        if self._target.path and not result:
            raise UsageError("-o needs the last statement to be a query")
        return result, session

    def _check_path_tables(self, session: "Session") -> None:
        """Check the tables that statements named by path, which are known only after the last."""
        if not session.tables and session.reading != ReadOptions():
            raise UsageError(
                "reading options are for --table and for a path in FROM, and there is none"
            )
        if session.path_tables:
            # The file of --rejects was written with the session, so replacing it needs no --force.
            again = replace(self, output=self._target._replace(force=True))
            again.check_tables(session.tables.values(), session.reading)

    def write(self, result: "AnyResult") -> None:
        """Write a result that was computed earlier, with the usual checks of the output."""
        from sqltopn.model.look import LookResult

        self.require_format(is_ranked=not isinstance(result, Rows | LookResult))
        self._check_targets([])
        self._send(result)

    def _send(self, result: "AnyResult") -> None:
        """Write the result to the output, if there is one. All but plain rows are in UTC."""
        if self.output:
            with nullcontext() if isinstance(result, Rows) else self.engine.in_utc():
                self.notify(send(self.engine, result, self.output))

    @contextmanager
    def _answering(
        self,
        files: Files | Source,
        question: Question,
        job: JobOptions | None = None,
        counters: Path | None = None,
    ) -> Iterator[Source]:
        """Check the outputs of a ranking, and yield its source.

        The work inside is in UTC whatever the machine's zone, and if an expression fails in it, the
        error names the row.
        """
        self.require_format(is_ranked=True)
        source = self._find(files, question, counters)
        with self.engine.in_utc(), naming_failing_row(self.engine, source, question):
            yield self._with_cache(source, job)

    @property
    def _prints_for_people(self) -> bool:
        """Tell whether the result goes to standard output in a format for people."""
        return bool(self.output and not self.output.path and WRITERS[self.output.format].for_people)

    @property
    def _target(self) -> Destination:
        """Return the output, or a stand-in with no path if there is none."""
        return self.output or NO_OUTPUT

    def _find(self, files: Files | Source, question: Question, *others: Path | None) -> Source:
        """Find all files that the question reads, and refuse outputs that clash with them.

        Those are the ranked files, the lookups and the files of --against. `others` are further
        outputs, such as the file of --counters.
        """
        lookups = find_lookups(self.engine, files, question)
        if isinstance(files, Files):
            files = find_source(self.engine, SCHEMAS[files.kind], files.paths, files.reading)
        if paths := question.earlier_paths:
            files = files.beside(find_source(self.engine, files.schema, paths, files.options))
        _refuse_unused_sheet([files], files.options)
        sources = [files, *(lookup.source for lookup in lookups)]
        self.protected_sql.extend(question.conditions)
        self._check_targets(sources, files.options.rejects, *others)
        return JoinedSource(**vars(files), lookups=lookups)

    def _with_cache(self, source: Source, job: JobOptions | None = None) -> Source:
        """Give the source the cache of --cache, if there is one."""
        if not self.cache:
            return source
        from sqltopn.cache import ColumnCache

        size = job.split_size if job else None
        return replace(source, cache=ColumnCache(self.engine, self.cache, source.files, size))

    def _check_targets(self, sources: Sequence[Source], *other_outputs: Path | None) -> None:
        """Refuse any output that exists already, is an input, or would be read as one later.

        The inputs are the `sources`, and what this workspace protects.
        """
        self.inputs.extend(file.address for source in sources for file in source.files)
        for path in filter(None, [self._target.path, *other_outputs]):
            named = safeguards.files_named_in(self.protected_sql)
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
        """Write the rejects and the result, and then give the notices."""
        self._write_rejects(account, reading.rejects)
        self._send(result)
        self.notify(notices)

    def _write_rejects(self, account: Account, path: Path | None) -> None:
        """Write the bad rows as CSV, or in the format of the suffix, with --force and --raw."""
        if path:
            writer = BY_SUFFIX.get(path.suffix.lower())
            if not writer or isinstance(writer, TableWriter | PictureWriter):
                writer = WRITERS["csv"]
            target = self._target._replace(format=writer.name, path=path)
            notices = send(self.engine, Rows(account.rejects(self.engine)), target)
            self.notify(f"{path}: {notice}" for notice in notices)


def _refuse_unused_sheet(sources: Sequence[Source], reading: ReadOptions) -> None:
    """Refuse --sheet if every file has picked its own, as book.xlsx[Sales] does."""
    picks = [file.pick for source in sources for file in source.files]
    if reading.sheet and picks and all(picks):
        raise UsageError(f"give --sheet or FILE[NAME], not both: [{picks[0]}] picks the sheet")
