"""NumPy to Arrow. pyarrow's own conversions import pandas if it is installed, which takes a third of a second."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def wrap_numbers(values: NDArray[np.number[Any]]) -> pa.Array:
    buffer = pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, buffer])
