"""The ranking step alone, from a matrix in memory to each user's top 10: the kernel against sparse_dot_topn."""

import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import duckdb
import numpy as np
from scipy import sparse

from benchmarks import graphs
from benchmarks.measure import print_header, print_row
from benchmarks.peers import pipeline
from mutuals.kernel import CsrMatrix, ScoreTerms, TopKRanker

GRAPHS = ["WOSN", "GitHub", "BlogCatalog", "Gowalla"]
STEEP_GRAPH = "300k users, steep"  # too slow for the peer


def get_score_terms(degree: np.ndarray) -> dict[str, ScoreTerms]:
    """Terms of the size that int_mutuals__score_terms supplies."""
    one, zero, n = np.ones_like(degree), np.zeros_like(degree), np.maximum(degree, 2)
    return {
        "mutual_count": ScoreTerms(one, one, zero),
        "adamic_adar": ScoreTerms((8e10 / np.log2(n)).astype(np.int64), one, zero),
        "resource_allocation": ScoreTerms((8e10 / n).astype(np.int64), one, zero),
        "jaccard": ScoreTerms(one, degree, degree, overlap=-1),
        "cosine": ScoreTerms(one, zero, degree, power=2),
    }


def run_kernel(graph: sparse.csr_matrix, score_terms: ScoreTerms) -> np.ndarray:
    """The kernel's own set-up is timed too; the peer's is not."""
    size = graph.shape[0]
    matrix = CsrMatrix(graph.indptr.astype(np.uint64), graph.indices.view(np.uint32))
    no_pairs = CsrMatrix(np.zeros(size + 1, np.uint64), np.zeros(0, np.uint32))
    ranker = TopKRanker(
        matrix,
        score_terms,
        excluded_pairs=no_pairs,
        is_candidate=np.ones(size, bool),
        k=10,
        thread_count=os.cpu_count() or 1,
        columns=matrix,
    )
    return np.concatenate([entries.total for entries in ranker.iter_top_k()])


def time_step(step: Callable[[], object]) -> tuple[float, float]:
    """Seconds, and the mean number of busy cores."""
    wall_start, cpu_start = time.perf_counter(), time.process_time()
    step()
    seconds = time.perf_counter() - wall_start
    return seconds, (time.process_time() - cpu_start) / seconds


def time_steps(steps: list[Callable[[], Any]], run_count: int) -> np.ndarray:
    """The medians of time_step, for steps that take turns."""
    return np.median([[time_step(step) for step in steps] for _ in range(run_count)], axis=0)


def load_steps(name: str) -> tuple[sparse.csr_matrix, list[Callable[[], Any]]]:
    """The graph, and a run of the kernel for each score."""
    graph, _ = pipeline.read_graph(duckdb.connect(), str(graphs.get_csv_path(name)))
    graph.sort_indices()
    degrees = np.diff(graph.indptr).astype(np.int64)
    return graph, [partial(run_kernel, graph, terms) for terms in get_score_terms(degrees).values()]


def benchmark_ranking(run_count: int) -> None:
    other_scores = [f"`{name}`" for name in get_score_terms(np.ones(1, np.int64))][1:]
    print_header("graph", "sparse_dot_topn", "kernel", "ratio", "cores busy", *other_scores)
    ratios = []
    for name in GRAPHS:
        graph, steps = load_steps(name)
        steps.insert(0, partial(pipeline.compute_top_ten, *pipeline.build_factors(graph)))
        peer_result, counts, *_ = (step() for step in steps)
        if not np.array_equal(peer_result.data, counts):
            sys.exit(f"the results differ on {name}")
        (peer_seconds, _), (kernel_seconds, cores), *other_timings = time_steps(steps, 5 * run_count)
        ratios.append(peer_seconds / kernel_seconds)
        slowdowns = [f"× {seconds / kernel_seconds:.2f}" for seconds, _ in other_timings]
        print_row(name, f"{peer_seconds:.2f} s", f"{kernel_seconds:.3f} s", ratios[-1], cores, *slowdowns)
    print_row("geometric mean", "", "", statistics.geometric_mean(ratios), *[""] * 5)
    (kernel_seconds, cores), *other_timings = time_steps(load_steps(STEEP_GRAPH)[1], run_count)
    slowdowns = [f"× {seconds / kernel_seconds:.2f}" for seconds, _ in other_timings]
    print_row(STEEP_GRAPH, "", f"{kernel_seconds:.3f} s", "", cores, *slowdowns)
