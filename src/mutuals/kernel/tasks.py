"""Partitions the rows of a matrix among threads."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from mutuals.kernel.sparse import Array

# Many small tasks balance the load under skewed row lengths, and bound the results in flight.
TASKS_PER_THREAD = 16
MAX_RESULTS_PER_TASK = 1 << 15


def map_row_ranges[Result](
    task: Callable[[int, int], Result], costs: Array, thread_count: int, result_counts: Array | int = 0
) -> Iterator[Result]:
    """Yields task(first_row, end_row) in row order, for ranges of similar cost that cover all rows."""
    task_fraction = costs / max(int(costs.sum()), 1) * thread_count * TASKS_PER_THREAD
    task_index = np.cumsum(task_fraction + result_counts / MAX_RESULTS_PER_TASK).astype(np.int64)
    bounds = [0, *(np.flatnonzero(np.diff(task_index)) + 1).tolist(), len(costs)]
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(thread_count) as pool:
        for first_row, end_row in pairwise(bounds):
            pending.append(pool.submit(task, first_row, end_row))
            if len(pending) > 4 * thread_count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
