"""Runs the evaluation's dbt selection once for each score, in a scratch database."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

import duckdb

from mutuals.database import DEFAULT_NAME
from mutuals.errors import MutualsError
from mutuals.evaluation.outcome import Evaluation, read_evaluation
from mutuals.files import lock_temporary_directory, resolve_output_path
from mutuals.progress import Progress
from mutuals.project import get_declared_settings
from mutuals.publishing.publication import Publication
from mutuals.runner import run_dbt
from mutuals.sources import validate_call
from mutuals.summary import read_summary

ALL_MODELS = ["--select", "+evaluation"]
SCORE_DEPENDENT_MODELS = ["--select", "int_mutuals__score_terms+,+evaluation", "--exclude", "tag:mutuals_any_score"]


def evaluate(
    source: object,
    *,
    score: str | Iterable[str] | None = None,
    db: str | os.PathLike[str] | None = None,
    quiet: bool = False,
    **settings: object,
) -> Evaluation:
    """Hides some friendships, recommends from the rest by each score, and counts how many come back.

    `source` and the settings are those of `build`, with `hidden_percent` and `seed` besides. `score` names one score
    or several, and all are compared without it. If `db` is given, its table `evaluation` is replaced and the rest is
    left as it was. Raises MutualsError if the evaluation fails.
    """
    declared = get_declared_settings() | get_declared_settings(evaluation=True)
    validate_call(source, settings, [name for name in [*declared, "source_url"] if name not in ("input", "evaluate")])
    scores = [score] if isinstance(score, str) else list(score or [])
    settings["input"] = source
    if db is not None:
        return evaluate_and_publish(settings, scores, db, Progress(quiet=quiet))
    with tempfile.TemporaryDirectory(prefix="mutuals-") as directory:
        return evaluate_and_publish(settings, scores, Path(directory, DEFAULT_NAME), Progress(quiet=quiet))


def evaluate_and_publish(
    settings: Mapping[str, object], scores: Iterable[str], db: str | os.PathLike[str], progress: Progress
) -> Evaluation:
    """No scores means all that the settings allow. Only the finished table reaches `db`, never a working table."""
    first_score, *other_scores = _select_scores(scores, settings, progress)
    path = resolve_output_path(db)
    with lock_temporary_directory(path, progress.log) as directory, duckdb.connect() as connection:
        publication = Publication(connection, path, directory, "mutuals")
        runs = [({}, ALL_MODELS), *(({"score": score}, SCORE_DEPENDENT_MODELS) for score in other_scores)]
        # No measure reads the previews.
        run_dbt(directory, {**settings, "evaluate": True, "score": first_score, "preview_size": 0}, progress, runs=runs)
        publication.copy_public_file()
        publication.copy_table(directory / DEFAULT_NAME, "evaluation")
        connection.execute("use mutuals")
        evaluation, summary = read_evaluation(connection), read_summary(connection)
        connection.execute("use memory")
        publication.commit(include_private=False)
    assert evaluation, "the table evaluation lacks a column of Evaluation"
    if summary and summary.input != evaluation.input:
        progress.log(f"the other tables of {db} are from another input: {summary.input}.")
    return evaluation


def _select_scores(scores: Iterable[str], settings: Mapping[str, object], progress: Progress) -> list[str]:
    """dbt would refuse a misspelt score too, but only after measuring those before it."""
    valid = [str(choice) for choice in get_declared_settings()["score"].choices]
    selected = list(dict.fromkeys(str(score).strip().lower() for score in scores))
    for score in selected:
        if score not in valid:
            raise MutualsError(f"score cannot be '{score}'. Valid values: {', '.join(valid)}.")
    is_weighted = any(settings.get(name) is not None for name in ("half_life", "weight_column"))
    unusable = ["jaccard", "cosine"] * is_weighted + ["learned"] * (str(settings.get("engine")).lower() == "sql")
    if unusable and not selected:
        progress.log(f"left out the scores that these settings do not allow: {', '.join(unusable)}.")
    selected = selected or [score for score in valid if score not in unusable]
    # A model goes first, so that one which does not fit the input or the split is rejected before any other work.
    return selected if settings.get("model") is None else list(dict.fromkeys(["learned", *selected]))
