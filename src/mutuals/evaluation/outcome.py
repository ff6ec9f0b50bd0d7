"""The table `evaluation` as Python objects, and its summary sentences."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import Any

import duckdb

from mutuals.database import fetch_records
from mutuals.project import SCORE_SETTINGS

BASELINES = {"most_popular": "The baseline most_popular", "baseline": "The baseline file"}


@dataclass(frozen=True)
class Measures:
    """One score in one band of users. The columns' comments say what each field means."""

    score: str
    band: str
    band_order: int
    place: int
    user_count: int
    hidden_count: int
    precision: float
    precision_low: float | None
    precision_high: float | None
    recall: float
    recall_low: float | None
    recall_high: float | None
    ndcg: float
    ndcg_low: float | None
    ndcg_high: float | None
    hit_rate: float
    hit_rate_low: float | None
    hit_rate_high: float | None
    recall_gap: float
    recall_gap_low: float | None
    recall_gap_high: float | None
    two_hop_share: float
    recall_ceiling: float
    is_behind: bool


@dataclass(frozen=True)
class Evaluation:
    """The columns that every row shares, and the rows in order of band and place."""

    input: str
    k: int
    split: str
    hidden_percent: int
    seed: int | None
    friendship_rule: str
    min_mutual_friends: int
    cold_start: bool
    evaluated_at: datetime
    rows: list[Measures]
    half_life: str | None = None
    weight_column: str | None = None
    model: str | None = None

    @property
    def overall(self) -> list[Measures]:
        """Each score over all users, best first."""
        return [row for row in self.rows if row.band == "all"]

    @property
    def winner(self) -> str:
        """The score with the highest recall, which may be the baseline."""
        return self.overall[0].score

    @property
    def is_beyond_noise(self) -> bool:
        """Whether the winner's lead over every other score is statistically significant."""
        return all(row.is_behind for row in self.overall[1:])

    def has_measured(self, score: str, settings: Mapping[str, object]) -> bool:
        """Whether the row of `score` describes a build with these values of SCORE_SETTINGS."""
        names = ["model"] if score == "learned" else ["half_life", "weight_column"]
        return all(getattr(self, name) == settings.get(name) for name in names)

    @property
    def method(self) -> str:
        best = self.overall[0]
        fraction = f"{self.hidden_percent}% of the pairs"
        hidden_pairs = f"the latest {fraction}" if self.split == "time" else f"{fraction} at random (seed {self.seed})"
        settings = [f"{name} {getattr(self, name)}" for name in SCORE_SETTINGS if getattr(self, name)]
        user_count_text = "1 user" if best.user_count == 1 else f"{best.user_count:,} users"
        return (
            f"Hid {hidden_pairs}, and looked for them in the top {self.k} of {user_count_text}. "
            f"{best.two_hop_share:.1%} of the hidden friendships are within two hops. "
            f"A perfect ranking of friends of friends would have a mean recall of {best.recall_ceiling:.3f}."
            + (f" Settings: {', '.join(settings)}." if settings else "")
        )

    @property
    def verdict(self) -> str:
        best, second, *_ = self.overall
        if best.recall == 0:
            return "No score wins: none found a hidden friendship."
        name = BASELINES.get(best.score, best.score)
        recall = f"recall@{self.k} of {best.recall:.3f}"
        first_score = next(row.score for row in self.overall if row.score not in BASELINES)
        note = f" Of the scores that a build can use, {first_score} comes first." * (best.score in BASELINES)
        if self.is_beyond_noise:
            return (
                f"{name} wins, with a {recall}. Its lead of {second.recall_gap:.4f} over {second.score} is beyond "
                f"noise (95% interval {second.recall_gap_low:.4f} to {second.recall_gap_high:.4f}, paired by user)."
                + note
            )
        tied_scores = ", ".join(row.score for row in self.overall[1:] if not row.is_behind)
        return f"No clear winner. {name} comes first, with a {recall}, but is within noise of {tied_scores}.{note}"


def read_evaluation(connection: duckdb.DuckDBPyConnection) -> Evaluation | None:
    """None unless the database holds an evaluation."""
    try:
        records = fetch_records(
            connection,
            "select * replace (epoch(evaluated_at) as evaluated_at) from evaluation order by band_order, place",
        )
    except duckdb.CatalogException, duckdb.BinderException:
        return None
    if not records:
        return None
    rows = [Measures(*(record[field.name] for field in fields(Measures))) for record in records]
    values: dict[str, Any] = {field.name: records[0].get(field.name) for field in fields(Evaluation)}
    values |= {"rows": rows, "evaluated_at": datetime.fromtimestamp(values["evaluated_at"], UTC)}
    return Evaluation(**values)
