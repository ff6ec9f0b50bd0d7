"""Reports whether the kernel can be imported, without the cost of importing it."""

from importlib.util import find_spec
from typing import Any


def model(dbt: Any, session: Any) -> Any:
    dbt.ref("stg_mutuals__input")  # so that a selection such as source:app+ includes this model
    # A directory called mutuals, such as a clone, counts as a package: look for the kernel inside it.
    is_installed = all(find_spec(name) for name in ("numba", "pyarrow", "mutuals", "mutuals.kernel"))
    return session.sql(f"select {is_installed} as is_installed")
