"""The top-k operator against dense arithmetic, on matrices large and skewed enough to reach every pruning path."""

import numpy as np
import pytest

from mutuals.kernel import CsrMatrix, ScoreTerms, TopKRanker
from mutuals.kernel.accumulation import MAX_CACHED_SLOTS
from mutuals.kernel.filters import WORD_COUNT
from mutuals.kernel.ranker import TopKEntries
from mutuals.kernel.sparse import SORT_CHUNK_SIZE
from mutuals.kernel.triangles import count_triangles

SIZE = 1200


def to_csr_matrix(matrix):
    """A matrix of floats has values."""
    values = [matrix[matrix.nonzero()]] if matrix.dtype == np.float32 else []
    return CsrMatrix.from_pairs([[side.astype(np.uint32) for side in matrix.nonzero()] + values], len(matrix))


def generate_skewed_matrix(rng, hub_count):
    """Short and long rows, dense clusters, and columns that many rows hold."""
    matrix = rng.random((SIZE, SIZE)) < 0.002 * (rng.pareto(1.5, (SIZE, 1)) + 0.2)
    group = rng.integers(60, size=SIZE)
    matrix |= (group[:, None] == group) & (rng.random((SIZE, SIZE)) < 0.7 * rng.random(SIZE)[:, None])
    matrix[:, rng.choice(SIZE, hub_count, replace=False)] = rng.random((SIZE, hub_count)) < rng.uniform(
        0.25, 0.9, hub_count
    )
    np.fill_diagonal(matrix, False)
    return matrix


def generate_score_terms(score_type, matrix, other, rng):
    ones, lengths, other_lengths = np.ones(SIZE, np.int64), matrix.sum(axis=1), other.sum(axis=1)
    return {
        "count": ScoreTerms(ones, ones, 0 * ones),
        "weighted": ScoreTerms(10**11 // (matrix.sum(axis=0) + 1), ones, 0 * ones),
        "base overflow": ScoreTerms(rng.integers(1, 40, SIZE), ones, 0 * ones),
        "ratio": ScoreTerms(ones, lengths, other_lengths, overlap=-1),
        "squared": ScoreTerms(ones, 0 * ones, other_lengths, power=2),
        "edge values": ScoreTerms(
            10**9 // (matrix.sum(axis=0) + 1), ones, 0 * ones, candidate_factor=np.float32(0.1 + rng.random(SIZE))
        ),
        "edge values that round alike": ScoreTerms(ones, ones, 0 * ones, candidate_factor=np.float32(ones)),
    }[score_type]


def compute_dense_top_k(matrix, score_terms, excluded_pairs, is_candidate, k, min_shared_count, other):
    factors = np.float32(1) if score_terms.candidate_factor is None else score_terms.candidate_factor[:, None]
    first_factors, second_factors = matrix * score_terms.weight.astype(float), (other * factors).T.copy()
    matrix, other = matrix > 0, other > 0
    shared_counts = matrix.astype(float) @ other.T.astype(float)
    is_allowed = (
        (shared_counts >= min_shared_count) & ~matrix & ~excluded_pairs & ~np.eye(SIZE, dtype=bool) & is_candidate
    )
    for row in range(SIZE):
        candidates = np.flatnonzero(is_allowed[row])
        total = np.ceil(first_factors[row, matrix[row], None] * second_factors[matrix[row]]).sum(axis=0)[candidates]
        sort_score = total**score_terms.power / (
            score_terms.row_term[row] + score_terms.candidate_term[candidates] + score_terms.overlap * total
        )
        for rank, index in enumerate(np.lexsort((candidates, -sort_score))[:k], 1):
            shared_columns = np.flatnonzero(matrix[row] & other[candidates[index]])
            yield row, candidates[index], rank, sort_score[index], len(shared_columns), shared_columns[:3].tolist()


@pytest.mark.parametrize(
    "score_type",
    ["count", "weighted", "base overflow", "ratio", "squared", "edge values", "edge values that round alike"],
)
@pytest.mark.parametrize(
    ("hub_count", "k", "min_shared_count", "thread_count"),
    [
        (1, 10, 1, 2),
        (3, 4, 2, 3),
        (90, 5, 1, 1),
        (4, 40, 3, 2),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [(0, 10, 1, 1), (3, 30, 1, 1), (20, 3, 1, 1), (20, 10, 12, 1)]
        ),
    ],
)
def test_top_k_equals_that_of_the_dense_product(score_type, hub_count, k, min_shared_count, thread_count):
    rng = np.random.default_rng([hub_count, k])
    matrix = generate_skewed_matrix(rng, hub_count)
    # Three hubs: the candidates have rows of their own, which share the hubs, and the rows are in partitions.
    is_general = hub_count == 3
    other = matrix[rng.permutation(SIZE)] if is_general else matrix
    partitions = rng.choice([-1, 0, 1, 2], SIZE, p=[0.02, 0.68, 0.28, 0.02]) if is_general else np.zeros(SIZE, int)
    score_terms, excluded_pairs, is_candidate = (
        generate_score_terms(score_type, matrix, other, rng),
        rng.random((SIZE, SIZE)) < 0.02,
        rng.random(SIZE) < 0.95,
    )
    if score_type.startswith("edge values"):
        matrix = np.float32(matrix * rng.choice([0.3, 0.7, 1, 1.2, 2.5], matrix.shape))
        other = np.float32(other * rng.choice([0.3, 0.7, 1, 1.2, 2.5], matrix.shape)) if is_general else matrix
    ranker = TopKRanker(
        to_csr_matrix(matrix),
        score_terms,
        excluded_pairs=to_csr_matrix(excluded_pairs),
        is_candidate=is_candidate,
        k=k,
        candidate_matrix=to_csr_matrix(other) if is_general else None,
        partitions=partitions,
        min_shared_count=min_shared_count,
        thread_count=thread_count,
    )
    actual = list(zip(*ranker.to_arrow_reader(3).read_all().to_pydict().values(), strict=True))
    assert len(actual) > SIZE
    excluded_pairs |= (partitions[:, None] != partitions) | (partitions < 0)
    assert actual == list(
        compute_dense_top_k(matrix, score_terms, excluded_pairs, is_candidate, k, min_shared_count, other)
    )


@pytest.mark.parametrize("has_values", [False, True])
@pytest.mark.parametrize(("hub_count", "k", "min_shared_count", "partition_count"), [(3, 10, 1, 1), (20, 30, 2, 2)])
def test_the_filters_of_a_large_matrix_change_no_result(has_values, hub_count, k, min_shared_count, partition_count):
    """Spreading the rows apart turns the filters on, and makes several candidates share each of their bits."""
    rng = np.random.default_rng(0)
    entries = np.uint32(generate_skewed_matrix(rng, hub_count).nonzero())
    values = [np.float32(rng.choice([0.3, 1, 2.5], entries.shape[1]))] * has_values
    weights, partitions = rng.integers(1, 10**9, SIZE), rng.integers(partition_count, size=SIZE)

    def rank_candidates(stride):
        ones = np.ones(SIZE * stride, np.int64)
        ranker = TopKRanker(
            CsrMatrix.from_pairs([[*entries * stride, *values]], len(ones)),
            ScoreTerms(weights.repeat(stride), ones, 0 * ones),
            excluded_pairs=CsrMatrix.from_pairs([], len(ones)),
            is_candidate=ones > 0,
            k=k,
            partitions=partitions.repeat(stride),
            min_shared_count=min_shared_count,
        )
        top = TopKEntries(*map(np.concatenate, zip(*ranker.iter_top_k(), strict=True)))
        return (top.row // stride).tolist(), (top.candidate // stride).tolist(), top.total.tolist()

    stride = 64 * WORD_COUNT // 256
    assert SIZE < MAX_CACHED_SLOTS < SIZE * stride
    assert rank_candidates(stride) == rank_candidates(1)


@pytest.mark.parametrize("by_value", [False, True])
def test_rows_of_any_length_are_sorted(by_value):
    rng = np.random.default_rng(0)
    lengths = [0, 3, SORT_CHUNK_SIZE - 3, 0, SORT_CHUNK_SIZE + 1, *rng.integers(200, size=1000), 0]
    rows = np.arange(len(lengths), dtype=np.uint32).repeat(lengths)
    columns, values = rng.integers(2**32, size=len(rows), dtype=np.uint32), np.float32(rng.integers(1, 9, len(rows)))
    matrix = CsrMatrix.from_pairs([(rows, columns, values)], len(lengths))
    matrix.sort_rows(2, by_value=by_value)
    order = np.lexsort((-values if by_value else columns, rows))
    assert (matrix.indices.tolist(), matrix.values.tolist()) == (columns[order].tolist(), values[order].tolist())


@pytest.mark.parametrize("is_symmetric", [True, False])
def test_triangle_counts_equal_those_of_the_dense_product(is_symmetric):
    matrix = generate_skewed_matrix(np.random.default_rng(0), 3)
    matrix |= matrix.T & is_symmetric
    counts = count_triangles(to_csr_matrix(matrix), to_csr_matrix(matrix.T), 3, is_symmetric=is_symmetric)
    assert counts.values.tolist() == (np.float32(matrix) @ np.float32(matrix))[matrix].tolist()


def test_a_matrix_of_2_to_the_32_entries_is_rejected():
    chunk = np.zeros(2**20, np.uint32)
    with pytest.raises(ValueError, match=r"4,294,967,296 entries.*at most 4,294,967,295"):
        CsrMatrix.from_pairs([(chunk, chunk)] * 2**12, size=1)
