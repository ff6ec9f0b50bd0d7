"""Fine-tunes the pretrained model on a graph, and measures both on pairs that the training never sees."""

import os
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
import numpy as np

from mutuals.database import DEFAULT_NAME
from mutuals.errors import MutualsError
from mutuals.files import open_replacement, resolve_output_path
from mutuals.graph import FriendGraph, load_graph
from mutuals.kernel.sparse import Array, pack_pairs
from mutuals.learning.examples import collect_examples, find_pairs, sample_viewers
from mutuals.learning.features import get_optional_groups
from mutuals.learning.fitting import fit_model
from mutuals.learning.model import Model, load_model
from mutuals.learning.ranker import LearnedRanker
from mutuals.progress import Progress
from mutuals.project import NON_TRAINING_SETTINGS, get_declared_settings
from mutuals.runner import run_dbt
from mutuals.sources import validate_call

LIST_COUNT = 80_000
MIN_LIST_COUNT = 100
EPOCH_COUNT = 4
STEP_SIZE = 0.002
MAX_MEASURED_USERS = 100_000
MODELS = ["+eval_mutuals__trial", "+int_mutuals__job", "+int_mutuals__excluded_pairs", "+int_mutuals__edge_attributes"]


@dataclass(frozen=True)
class Training:
    """Recall at `k` is the mean over `user_count` users with a held-out friend."""

    path: Path | None  # None if the trained model was worse, and was not saved
    k: int
    user_count: int
    recall: float
    pretrained_recall: float
    optional_features: list[str]


def train(source: object, output: str | os.PathLike[str], *, quiet: bool = False, **settings: object) -> Training:
    """Fine-tunes the learned score on a graph, and writes the model to `output` unless the pretrained one is better.

    `source` and the settings are those of `evaluate`, which hides the pairs that are held out here.
    """
    declared = [*get_declared_settings(), *get_declared_settings(evaluation=True), "source_url"]
    validate_call(source, settings, [name for name in declared if name not in NON_TRAINING_SETTINGS])
    return train_and_save(settings | {"input": source}, output, Progress(quiet=quiet))


def train_and_save(settings: Mapping[str, object], output: str | os.PathLike[str], progress: Progress) -> Training:
    path = resolve_output_path(output)
    if path.exists() and path.stat().st_size:
        try:
            load_model(path)
        except MutualsError:
            raise MutualsError(
                f"{output} exists and is no model, so it was not replaced. Choose another path."
            ) from None
    graph, hidden_pairs = load_split_graph(settings, progress)
    pretrained, groups = load_model(), get_optional_groups(graph)
    with progress.show_bar("training", [3, 4, 1, 1]) as on_progress:
        names, examples = collect_examples(graph, groups, LIST_COUNT, on_progress[0])
        if (list_count := sum(chunk.is_list_start.sum() for chunk in examples)) < MIN_LIST_COUNT:
            raise MutualsError(
                f"the graph gives {list_count} training examples, and {MIN_LIST_COUNT} are needed. "
                "Use --score learned without a model."
            )
        model = fit_model(pretrained, names, examples, EPOCH_COUNT * list_count, STEP_SIZE, on_progress[1])
        hidden_counts = np.bincount(hidden_pairs >> 32, minlength=graph.job["node_count"])
        hidden_counts *= sample_viewers(hidden_counts, MAX_MEASURED_USERS, np.random.default_rng(0))
        recall = measure_recall(graph, model, hidden_pairs, hidden_counts, on_progress[2])
        pretrained_recall = measure_recall(graph, pretrained, hidden_pairs, hidden_counts, on_progress[3])
    if is_saved := recall >= pretrained_recall:
        with open_replacement(path) as file:
            file.write_text(replace(model, holdout=graph.get_holdout() or {}).format_json())
    user_count = int(np.count_nonzero(hidden_counts))
    return Training(path if is_saved else None, graph.job["top_k"], user_count, recall, pretrained_recall, groups)


def load_split_graph(settings: Mapping[str, object], progress: Progress) -> tuple[FriendGraph, Array]:
    """The training graph of an evaluation, and its hidden (user, friend) pairs, packed and sorted."""
    with tempfile.TemporaryDirectory(prefix="mutuals-") as directory:
        settings = {**settings, "evaluate": True, "score": "learned"}
        run_dbt(Path(directory), settings, progress, runs=[({}, ["--select", *MODELS])])
        with duckdb.connect(Path(directory, DEFAULT_NAME), read_only=True) as connection:
            connection.execute("use main_mutuals_evaluation; set enable_progress_bar = false")
            job, terms, edges, excluded_pairs, attributes = (
                connection.sql(f"from int_mutuals__{name}")
                for name in ("job", "score_terms", "edges", "excluded_pairs", "edge_attributes")
            )
            graph = load_graph(connection, job, terms, edges.filter("is_friend"), excluded_pairs, attributes)
            hidden = connection.sql("select user_key, friend_key from eval_mutuals__hidden order by all").fetchnumpy()
    return graph, pack_pairs(*map(np.asarray, hidden.values()))


def measure_recall(
    graph: FriendGraph, model: Model, hidden_pairs: Array, hidden_counts: Array, on_progress: Callable[[float], None]
) -> float:
    """The mean over the users whose count is not 0."""
    total = 0.0
    for entries in LearnedRanker(graph, model, graph.job["top_k"], hidden_counts > 0).iter_top_k():
        total += (find_pairs(hidden_pairs, entries) / hidden_counts[entries.row]).sum()
        on_progress(entries.row.max(initial=0) / len(hidden_counts))
    on_progress(1)
    return float(total / np.count_nonzero(hidden_counts))
