"""Shortlists each viewer's candidates, and describes each pair by non-negative numbers.

A feature is called GROUP.NAME. Only the viewer's own features read a hidden friend list.
"""

import threading
from collections.abc import Callable, Collection

import numpy as np

from mutuals.graph import FriendGraph
from mutuals.kernel import CsrMatrix, ScoreTerms, TopKRanker
from mutuals.kernel.filters import allocate_filters
from mutuals.kernel.intersection import MatrixPair, allocate_column_flags
from mutuals.kernel.ranker import TopKEntries, get_list_starts
from mutuals.kernel.sparse import Array
from mutuals.learning import loops

SHORTLIST_SIZE = 50  # 100 adds 1% to the recall, and takes twice the time
TOP_LIST_SIZE = 32
WEIGHT_SCALE = 2.0**32
# In shares of all friendships, from the latest.
ACTIVITY_SCALES = (0.004, 0.02, 0.1)

# The names of some features, and a function that gives their columns for a batch of pairs.
type FeatureBlock = tuple[list[str], Callable[[TopKEntries], Array]]


def get_optional_groups(graph: FriendGraph) -> list[str]:
    """The groups of features that only some inputs have."""
    available = {
        "activity": "start_time" in graph.attributes,
        "strength": "strength" in graph.attributes,
        "direction": graph.is_follow_graph,
    }
    return [group for group, is_available in available.items() if is_available]


class FeatureExtractor:
    def __init__(self, graph: FriendGraph, groups: Collection[str]) -> None:
        """Of the optional groups, only `groups` are computed."""
        self._graph, self._local, self._blocks = graph, threading.local(), list[FeatureBlock]()
        self._ones = np.ones(graph.job["node_count"], np.int64)
        friends = graph.count_triangles()
        friends.values[:] += 1
        candidate_matrix = graph.get_candidate_matrix(friends)
        is_own_inverse = graph.is_follow_graph or graph.is_symmetric
        next_hops = friends if is_own_inverse else graph.transpose_public(graph.friends)
        fan_out = np.maximum(next_hops.get_row_lengths(), 1)
        self._inverse_root = (fan_out**-0.5).astype(np.float32)
        self._weights = np.ceil(WEIGHT_SCALE * fan_out**-0.75)
        top_lists = self._find_top_lists(ScoreTerms(np.ceil(WEIGHT_SCALE / fan_out), self._ones, 0 * self._ones))

        for group, matrix, role in [("viewer", friends, "row"), ("popularity", candidate_matrix, "candidate")]:
            degrees, tie_sums = np.maximum(matrix.get_row_lengths(), 1), matrix.sum_rows(self._ones)
            columns = {
                "degree": degrees,
                "mean_tie": tie_sums / degrees,
                "clustering": np.maximum(tie_sums - degrees, 0) / np.maximum(degrees * (degrees - 1), 1),
                "friend_degree": np.exp(matrix.replace_values().sum_rows(np.log(fan_out)) / degrees),
                "friend_share": matrix.replace_values().sum_rows(1 / fan_out),
                "weak_ties": matrix.replace_values(1 / matrix.values).sum_rows(self._ones) / degrees,
                "top_score_sum": top_lists.sum_rows(self._ones),
                "top_score_squares": top_lists.replace_values(top_lists.values**2).sum_rows(self._ones),
            }
            self._add_person_features(group, role, columns)
        self._candidate_factor = np.maximum(columns["mean_tie"], 1) ** -0.5
        terms = [fan_out, self._inverse_root, 1 / np.log(np.maximum(fan_out, 2)), columns["clustering"]]
        self._neighbourhoods = loops.Neighbourhoods(
            friends,
            candidate_matrix,
            next_hops,
            np.stack(terms, axis=1, dtype=np.float32),
            *_sample_long_rows(candidate_matrix, fan_out),
            top_lists,
        )
        names = [
            f"{'closeness' if index > 4 else 'mutual_friends'}.{name}" for index, name in enumerate(loops.PATH_FEATURES)
        ]
        names += [f"circles.{name}" for name in (*loops.THREE_HOP_FEATURES, *loops.LIST_FEATURES)]
        self._blocks.append((names, self._compute_pair_features))
        self._blocks.append((["mutual_friends.rank", "mutual_friends.share_of_best"], _compute_rank_features))
        if "activity" in groups:
            self._add_activity_features()
        if "strength" in groups:
            self._add_attribute_features("strength", graph.attributes["strength"])
        if "direction" in groups:
            self._add_direction_features()
        self.names = [name for names, _ in self._blocks for name in names]

    def create_shortlister(self, k: int, is_ranked: Array | bool = True) -> TopKRanker:
        """It ranks as triangle_weighted does, and favours active candidates if there are activity features."""
        friends = self._graph.friends.replace_values(np.sqrt(self._neighbourhoods.friends.values))
        terms = ScoreTerms(self._weights, self._ones, 0 * self._ones, candidate_factor=self._candidate_factor)
        return self._graph.create_ranker(friends, terms, max(2 * k, SHORTLIST_SIZE), is_ranked=is_ranked)

    def compute_features(self, shortlists: TopKEntries) -> Array:
        """One row for each pair, with a column for each of `names`."""
        return np.hstack([compute(shortlists) for _, compute in self._blocks], dtype=np.float32)

    def _find_top_lists(self, terms: ScoreTerms) -> CsrMatrix:
        """Each person's best candidates. No exclusion or partition applies, so none affects a third person."""
        size = len(self._ones)
        options = {"excluded_pairs": CsrMatrix.from_pairs([], size), "partitions": None, "min_shared_count": 1}
        ranker = self._graph.create_ranker(self._graph.friends, terms, TOP_LIST_SIZE, **options)
        chunks = ranker.map_top_k(lambda top: (top.row, top.candidate, np.float32(top.sort_score / WEIGHT_SCALE)))
        return CsrMatrix.from_pairs(list(chunks), size)  # type: ignore[arg-type]

    def _get_buffers(self) -> loops.Buffers:
        if not hasattr(self._local, "buffers"):
            size = len(self._ones)
            reach = np.zeros((size, 4), np.float32)
            reach[:, 3] = self._inverse_root
            self._local.buffers = loops.Buffers(
                allocate_column_flags(size),
                np.zeros(size, np.float32),
                np.zeros(size + 64, np.uint32),
                reach,
                reach.view(np.uint32),
                np.zeros(1, np.uint32),
                *allocate_filters(2),
            )
        buffers: loops.Buffers = self._local.buffers
        return buffers

    def _compute_pair_features(self, pairs: TopKEntries) -> Array:
        width = len(loops.PATH_FEATURES + loops.THREE_HOP_FEATURES + loops.LIST_FEATURES)
        output = np.zeros((len(pairs.row), width), np.float32)
        loops.compute_pair_features(self._neighbourhoods, self._get_buffers(), pairs.row, pairs.candidate, output)
        return output

    def _add_person_features(self, group: str, role: str, columns: dict[str, Array]) -> None:
        """`role` is the field of TopKEntries that indexes the columns."""
        table = np.stack(list(columns.values()), axis=1, dtype=np.float32)
        self._blocks.append(([f"{group}.{name}" for name in columns], lambda pairs: table[getattr(pairs, role)]))

    def _add_path_sums(self, names: list[str], matrices: MatrixPair) -> None:
        def sum_paths(pairs: TopKEntries) -> Array:
            output = np.zeros((len(pairs.row), 3), np.float32)
            loops.sum_path_values(matrices, self._inverse_root, self._get_buffers(), pairs.row, pairs.candidate, output)
            return output[:, : len(names)]

        self._blocks.append((names, sum_paths))

    def _add_attribute_features(self, group: str, values: Array) -> None:
        friends = self._graph.friends.replace_values(values)
        candidate_matrix = self._graph.get_candidate_matrix(friends)
        self._add_path_sums(
            [f"{group}.{name}_paths" for name in ("viewer", "candidate", "both")], (friends, candidate_matrix)
        )
        self._add_person_features("viewer", "row", {f"{group}_sum": friends.sum_rows(self._ones)})
        self._add_person_features(group, "candidate", {"sum": candidate_matrix.sum_rows(self._ones)})

    def _add_activity_features(self) -> None:
        """A friendship's age is the share of the public ones that began later, whatever the unit of time."""
        graph, times = self._graph, self._graph.attributes["start_time"]
        public_times = np.sort(times[graph.get_public_mask()])
        ages = 1 - np.searchsorted(public_times, times, side="right") / max(len(public_times), 1)
        self._add_attribute_features("activity", 1 / (ages + 0.05))
        for scale in ACTIVITY_SCALES:
            friends = graph.friends.replace_values(np.exp(-ages / scale) + 1e-4)
            outgoing, incoming = (matrix.sum_rows(self._ones) for matrix in (friends, graph.transpose_public(friends)))
            self._add_person_features("viewer", "row", {f"activity_{scale}": outgoing})
            self._add_person_features(
                "activity", "candidate", {f"outgoing_{scale}": outgoing, f"incoming_{scale}": incoming}
            )
            if scale == ACTIVITY_SCALES[1]:
                self._candidate_factor *= np.sqrt(outgoing + incoming + 0.1)

    def _add_direction_features(self) -> None:
        friends = self._graph.friends.replace_values(np.ones(len(self._graph.friends.indices)))
        followers, size = self._graph.transpose_public(friends), len(self._ones)
        identity = CsrMatrix(np.arange(size + 1, dtype=np.uint64), np.arange(size, dtype=np.uint32))
        for name, matrices in {
            "follows_viewer": (followers, identity.replace_values(1 / self._inverse_root)),
            "shared_followees": (friends, friends),
            "shared_followers": (followers, followers),
            "reverse_paths": (followers, friends),
        }.items():
            self._add_path_sums([f"direction.{name}"], matrices)
        self._add_person_features("viewer", "row", {"followers": followers.get_row_lengths()})
        self._add_person_features("direction", "candidate", {"followees": friends.get_row_lengths()})


def _sample_long_rows(matrix: CsrMatrix, degrees: Array) -> tuple[Array, Array]:
    """Of each long row, the offsets of SAMPLE_SIZE entries that are evenly spaced in order of their degrees."""
    is_long = matrix.get_row_lengths() > loops.SAMPLE_SIZE
    samples = np.empty((is_long.sum(), loops.SAMPLE_SIZE), np.uint32)
    quantiles = (np.arange(loops.SAMPLE_SIZE) + 0.5) / loops.SAMPLE_SIZE
    for sample, row in zip(samples, np.flatnonzero(is_long), strict=True):
        start, end = matrix.indptr[row : row + 2].tolist()
        order = np.argsort(degrees[matrix.indices[start:end]], kind="stable")
        sample[:] = start + np.sort(order[(quantiles * (end - start)).astype(np.int64)])
    return (np.cumsum(is_long) - is_long).astype(np.uint32), samples


def _compute_rank_features(pairs: TopKEntries) -> Array:
    """Equal scores have the same rank, so that no feature depends on an id."""
    starts, lengths = get_list_starts(pairs.row)
    first_indices, is_new_score = np.repeat(starts, lengths), np.diff(pairs.sort_score, prepend=0) != 0
    is_new_score[starts] = True
    ranks = np.maximum.accumulate(np.arange(len(is_new_score)) * is_new_score) - first_indices
    return np.stack([ranks, pairs.sort_score / pairs.sort_score[first_indices]], axis=1)
