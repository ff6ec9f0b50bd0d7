"""The charts of docs/performance.md and docs/scores.md."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import altair as alt


class Timing(NamedTuple):
    graph: str
    program: str
    seconds: float


def save_chart(timings: Sequence[Timing], path: Path) -> None:
    data = alt.Data(values=[timing._asdict() for timing in timings])
    points = alt.Chart(data).mark_point(filled=True, size=110, opacity=0.9)
    points.encode(
        alt.X("seconds:Q", title="Seconds from file to table (log scale)").scale(type="log"),
        alt.Y("graph:N", title=None, sort=None).axis(grid=True),
        alt.Color("program:N", title=None, sort=None),
        alt.Shape("program:N", title=None, sort=None),
    ).properties(width=480).save(path)


def save_recall_chart(recalls: dict[str, float], path: Path) -> None:
    data = alt.Data(values=[{"score": score, "recall": recall} for score, recall in recalls.items()])
    bars = alt.Chart(data).encode(
        alt.X("recall:Q", title="Mean recall@10 on six public graphs"), alt.Y("score:N", title=None, sort="-x")
    )
    labels = bars.mark_text(align="left", dx=4).encode(alt.Text("recall:Q", format=".3f"))
    (bars.mark_bar() + labels).properties(width=480).save(path)
