"""What a map-reduce job and a comparison hand back."""

from dataclasses import dataclass, field

from sqltopn.model.options import Strategy
from sqltopn.model.question import Question
from sqltopn.model.results import Account, Number, Ranking, Row


@dataclass
class Counters:
    """What passed between the stages of a job."""

    splits: int = 0
    rounds: int = 0
    map_input_records: int = 0
    map_output_records: int = 0
    combine_output_records: int = 0
    shuffled_records: int = 0
    shuffled_bytes: int = 0
    reduce_output_records: int = 0


@dataclass(frozen=True)
class Bounds:
    """How wrong local-top can be: per row, and for any key not sent. None with negative values."""

    upper: list[Number | None]
    error_bound: Number | None
    proven: bool


@dataclass(frozen=True)
class JobResult:
    strategy: Strategy
    ranking: Ranking
    counters: Counters
    seconds: float
    notes: tuple[str, ...] = ()
    bounds: Bounds | None = None
    # For the original order job: the partial counts that reached its reducer, by product.
    sent: dict[str, list[int]] = field(default_factory=dict)


@dataclass(frozen=True)
class Difference:
    """A key that a strategy got wrong. `row` is its index in that strategy's rows, if any."""

    key: Row
    fault: str
    row: int | None
    reason: str


@dataclass(frozen=True)
class Verdict:
    """One strategy, held against the exact ranking. A job that failed has only a note."""

    strategy: Strategy
    rows: list[Row]
    matches: bool
    recall: float
    differences: list[Difference] = field(default_factory=list)
    counters: Counters = field(default_factory=Counters)
    seconds: float = 0.0
    notes: tuple[str, ...] = ()
    bounds: Bounds | None = None


@dataclass(frozen=True)
class Comparison:
    """`types` are those of the columns of `exact` and of each verdict's rows."""

    question: Question
    types: dict[str, str]
    exact: list[Row]
    verdicts: list[Verdict]
    smallest_keep: int | None
    account: Account
    notices: tuple[str, ...]

    @property
    def matches(self) -> bool:
        return all(verdict.matches for verdict in self.verdicts)
