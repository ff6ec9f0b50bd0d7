"""Exact common friends and people-you-may-know, on dbt and DuckDB."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from mutuals.errors import MutualsError, UnknownUserError

if TYPE_CHECKING:
    from mutuals.connectors.sync import SyncSummary
    from mutuals.evaluation.outcome import Evaluation
    from mutuals.evaluation.running import evaluate
    from mutuals.learning.training import Training, train
    from mutuals.pipeline import build
    from mutuals.results import CommonFriends, Contribution, Explanation, Recommendation, Results
    from mutuals.summary import Summary

__version__ = "0.2.0"
__all__ = [
    "CommonFriends",
    "Contribution",
    "Evaluation",
    "Explanation",
    "MutualsError",
    "Recommendation",
    "Results",
    "Summary",
    "SyncSummary",
    "Training",
    "UnknownUserError",
    "build",
    "evaluate",
    "train",
]


def __getattr__(name: str) -> Any:
    """Imports on first use: dbt loads the kernel from this package without needing the rest."""
    if name not in __all__:
        raise AttributeError(f"module 'mutuals' has no attribute {name!r}")
    modules = {
        "build": "pipeline",
        "evaluate": "evaluation.running",
        "Evaluation": "evaluation.outcome",
        "train": "learning.training",
        "Training": "learning.training",
        "Summary": "summary",
        "SyncSummary": "connectors.sync",
    }
    return getattr(import_module(f"mutuals.{modules.get(name, 'results')}"), name)


def __dir__() -> list[str]:
    return __all__
