"""Orders each viewer's shortlist by a model, and attributes each score to the groups of features."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from mutuals.arrow import wrap_numbers
from mutuals.errors import MutualsError
from mutuals.graph import FriendGraph
from mutuals.kernel.ranker import COLUMN_TYPES, TopKEntries, get_list_starts
from mutuals.kernel.sparse import Array
from mutuals.learning.features import FeatureExtractor, get_optional_groups
from mutuals.learning.loops import average_runs
from mutuals.learning.model import Model, load_model

REQUIREMENTS = {"activity": "time_column", "strength": "weight_column", "direction": "friendship: follows"}
EXPLAINED_GROUPS = ("mutual_friends", "closeness", "circles", "popularity", *REQUIREMENTS)


def rank_by_model(graph: FriendGraph, column_names: Sequence[str]) -> pa.RecordBatchReader:
    """The rows of int_mutuals__learned_top_k. An evaluation must hide only pairs that a trained model never saw."""
    model, holdout = load_model(graph.job["model"]), graph.get_holdout()
    if holdout and graph.job["model"] and not model.has_held_out(holdout):
        options = ", ".join(f"{name} {value}" for name, value in model.holdout.items() if value is not None)
        raise MutualsError(
            f"the model's training held out other pairs ({options}), so it may have seen those that this evaluation "
            "hides. Give `mutuals train` and `mutuals evaluate` the same input, time_column, seed and hidden_percent."
        )
    if graph.job["weight_column"] and "strength" not in model.groups and not holdout:
        raise MutualsError("the model does not use weight_column. Leave it out, or give it to `mutuals train` too.")
    return LearnedRanker(graph, model, graph.job["top_k"]).to_arrow_reader(graph.job["preview_size"], column_names)


class LearnedRanker:
    def __init__(self, graph: FriendGraph, model: Model, k: int, is_ranked: Array | bool = True) -> None:
        for group in sorted(model.groups & REQUIREMENTS.keys() - {*get_optional_groups(graph)}):
            raise MutualsError(f"the model was trained with {REQUIREMENTS[group]}, so this input needs it too.")
        self._model, self._k, self._extractor = model, k, FeatureExtractor(graph, model.groups)
        if model.features != self._extractor.names:
            raise MutualsError("the model has other features than this release computes. Run `mutuals train` again.")
        self._shortlister = self._extractor.create_shortlister(k, is_ranked)

    def iter_top_k(self) -> Iterator[TopKEntries]:
        return self._shortlister.map_top_k(lambda shortlists: self._rerank(shortlists)[0])

    def to_arrow_reader(self, preview_size: int, column_names: Sequence[str]) -> pa.RecordBatchReader:
        """The columns of TopKRanker.to_arrow_reader, and a struct of each group's effect on the logit."""
        effect_type = pa.struct(dict.fromkeys(EXPLAINED_GROUPS, pa.float32()))
        schema = pa.schema(zip(column_names, [*COLUMN_TYPES.values(), effect_type], strict=True))

        def rank_batch(shortlists: TopKEntries) -> pa.RecordBatch:
            entries, *prediction = self._rerank(shortlists)
            columns = map(wrap_numbers, self._compute_effects(shortlists.row, *prediction))
            effects = pa.StructArray.from_arrays(columns, EXPLAINED_GROUPS)
            return pa.record_batch([*self._shortlister.add_previews(entries, preview_size), effects], schema=schema)

        return pa.RecordBatchReader.from_batches(schema, self._shortlister.map_top_k(rank_batch))

    def _rerank(self, shortlists: TopKEntries) -> tuple[TopKEntries, Array, Array, Array]:
        """The top k, all inputs of the model, and the indices and logits of the top k.

        A score is a softmax over the shortlist.
        """
        inputs = self._model.standardize(self._extractor.compute_features(shortlists))
        logits, (starts, lengths) = self._model.predict(inputs).astype(np.float64), get_list_starts(shortlists.row)
        scores = np.exp(np.maximum(logits - np.repeat(np.maximum.reduceat(logits, starts), lengths), -600))
        scores /= np.repeat(np.add.reduceat(scores, starts), lengths)
        order = np.lexsort((shortlists.candidate, -scores, shortlists.row))
        selected = order[np.arange(len(order)) - np.repeat(starts, lengths) < self._k]
        entries = TopKEntries(*(column[selected] for column in shortlists._replace(sort_score=scores)))
        return entries, inputs, selected, logits[selected].astype(np.float32)

    def _compute_effects(self, viewers: Array, inputs: Array, selected: Array, logits: Array) -> list[Array]:
        """By how much each logit falls if the inputs of one group take their means over the viewer's shortlist."""
        starts, lengths = get_list_starts(viewers)
        means = np.zeros((len(starts), inputs.shape[1]), np.float32)
        average_runs(inputs, starts, lengths, means)
        means, inputs = means[np.searchsorted(starts, selected, side="right") - 1], inputs[selected]
        effects = []
        for group in EXPLAINED_GROUPS:
            is_in_group = np.char.startswith(self._model.features, f"{group}.")
            effects.append(
                logits - (self._model.predict(np.where(is_in_group, means, inputs)) if is_in_group.any() else logits)
            )
        return effects
