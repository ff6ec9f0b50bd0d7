"""Training examples: some friendships are hidden as labels, and the features come from the others."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from mutuals.graph import FriendGraph
from mutuals.kernel.ranker import TopKEntries, get_list_starts
from mutuals.kernel.sparse import Array, pack_pairs
from mutuals.learning.features import FeatureExtractor

MAX_ROUNDS = 16
LABEL_FRACTION = 0.1
# The negatives down to this rank of a shortlist are kept, and one at a later rank r with probability SURE_RANK / r.
SURE_RANK = 12


class Examples(NamedTuple):
    """By sampled pair, in runs of one viewer."""

    features: Array
    label_weights: Array  # 1 / the viewer's number of labels, or 0 for a negative
    sample_weights: Array  # the number of negatives that a row stands for, or 0 for a label
    is_list_start: Array


def find_pairs(sorted_pairs: Array, entries: TopKEntries) -> Array:
    """Whether each entry is among the packed pairs."""
    pairs = pack_pairs(entries.row, entries.candidate)
    return sorted_pairs[np.searchsorted(sorted_pairs, pairs) % len(sorted_pairs)] == pairs  # type: ignore[no-any-return]


def sample_viewers(label_counts: Array, limit: int, rng: np.random.Generator) -> Array:
    """A mask of about `limit` of those who have a label, or of all if they are fewer."""
    return (label_counts > 0) & (rng.random(len(label_counts)) * np.count_nonzero(label_counts) < limit)


def collect_examples(
    graph: FriendGraph, groups: Collection[str], list_count: int, on_progress: Callable[[float], None]
) -> tuple[list[str], list[Examples]]:
    """The feature names, and about `list_count` shortlists that hold a label. A small graph is split many times."""
    rng, viewers, examples, found_count = np.random.default_rng(0), graph.friends.get_entry_rows(), [], 0
    # A hidden friend list would otherwise reach everyone's results through the weights.
    is_public, others, names = graph.get_public_mask(), graph.friends.indices, []
    for round_index in range(MAX_ROUNDS):
        is_visible, is_label = _split_entries(graph, viewers, round_index, rng)
        is_label &= is_public
        label_counts = np.bincount(viewers[is_label], minlength=graph.job["node_count"])
        labels = pack_pairs(viewers[is_label], others[is_label])
        if len(labels) and is_visible.any():
            extractor = FeatureExtractor(graph.select_entries(is_visible), groups)
            is_ranked = sample_viewers(label_counts, 2 * (list_count - found_count), rng)
            for shortlists in extractor.create_shortlister(1, is_ranked).iter_top_k():
                examples.append(_sample_rows(extractor, shortlists, labels, label_counts, rng))
                found_count += examples[-1].is_list_start.sum()
            names = extractor.names
        on_progress(min(max(found_count / list_count, (round_index + 1) / MAX_ROUNDS), 1))
        if found_count >= 0.9 * list_count:
            break
    return names, examples


def _split_entries(
    graph: FriendGraph, viewers: Array, round_index: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Masks of the visible entries and of the labels. With times, each round predicts an earlier period."""
    if "start_time" in graph.attributes:
        times, last_quantile = graph.attributes["start_time"], 1 - round_index / MAX_ROUNDS / 2
        quantiles = [last_quantile - LABEL_FRACTION, last_quantile]
        cutoff, end = np.quantile(times[graph.get_public_mask()], quantiles, method="lower")
        return times <= cutoff, (times > cutoff) & (times <= end)
    # The sum of two random phases is the same for both directions of a pair.
    first_phases, second_phases = rng.random((2, graph.job["node_count"]), np.float32)
    phases = first_phases[viewers] + (second_phases if graph.is_follow_graph else first_phases)[graph.friends.indices]
    is_label = phases.view(np.uint32) * np.uint32(0x9E3779B1) < LABEL_FRACTION * 2**32
    return ~is_label, is_label


def _sample_rows(
    extractor: FeatureExtractor, shortlists: TopKEntries, labels: Array, label_counts: Array, rng: np.random.Generator
) -> Examples:
    is_label = find_pairs(labels, shortlists)
    has_label = np.isin(shortlists.row, shortlists.row[is_label])
    shortlists, is_label = TopKEntries(*(column[has_label] for column in shortlists)), is_label[has_label]
    starts, lengths = get_list_starts(shortlists.row)
    sample_weights = np.maximum((np.arange(len(is_label)) - np.repeat(starts, lengths) + 1) / SURE_RANK, 1)
    is_kept = is_label | (rng.random(len(is_label)) * sample_weights < 1)
    return Examples(
        extractor.compute_features(shortlists)[is_kept],
        (is_label / label_counts[shortlists.row]).astype(np.float32)[is_kept],
        (sample_weights * ~is_label).astype(np.float32)[is_kept],
        np.isin(np.arange(len(is_label)), starts)[is_kept],
    )
