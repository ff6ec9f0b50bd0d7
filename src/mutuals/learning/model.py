"""The network, and its file: versioned JSON that holds names and numbers only."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mutuals.errors import MutualsError
from mutuals.kernel.sparse import Array
from mutuals.learning.loops import apply_layer

FORMAT, FORMAT_VERSION = "mutuals-model", 1
PRETRAINED_PATH = Path(__file__).with_name("pretrained.json")

# Two hidden layers and their biases, the output layer, and a linear path from the inputs.
PARAMETER_NAMES = ("weights_1", "biases_1", "weights_2", "biases_2", "output_weights", "input_weights")


def apply_network(
    parameters: Sequence[Array], inputs: Array, dense: Callable[..., Array], dot: Callable[[Array, Array], Array]
) -> Array:
    """The logit of each row. `dense(inputs, weights, biases)` is a layer with its ReLU."""
    weights_1, biases_1, weights_2, biases_2, output_weights, input_weights = parameters
    hidden = dense(dense(inputs, weights_1, biases_1), weights_2, biases_2)
    return dot(hidden, output_weights) + dot(inputs, input_weights)


def _apply_dense(inputs: Array, weights: Array, biases: Array) -> Array:
    outputs = np.empty((len(inputs), len(biases)), np.float32)
    apply_layer(inputs, weights, biases, outputs)
    return outputs


@dataclass(frozen=True)
class Model:
    features: list[str]
    scaling: Array  # offset, mean and deviation: an input is (ln(feature + offset) - mean) / deviation
    parameters: list[Array]
    holdout: dict[str, Any]  # the split whose hidden pairs the training did not see

    @property
    def groups(self) -> set[str]:
        return {name.partition(".")[0] for name in self.features}

    def has_held_out(self, holdout: dict[str, Any]) -> bool:
        """Whether all pairs that `holdout` hides were hidden from the training too."""
        is_same_draw = all(holdout[name] == self.holdout.get(name) for name in ("split", "seed"))
        is_later = holdout.get("last_time", 0) >= self.holdout.get("last_time", 0)
        return is_same_draw and is_later and holdout["hidden_percent"] <= self.holdout.get("hidden_percent", 0)

    def standardize(self, features: Array) -> Array:
        """Turns features into inputs, in place."""
        offset, mean, deviation = self.scaling
        features += offset
        np.log(features, out=features)
        features -= mean
        features /= deviation
        return features

    def predict(self, inputs: Array) -> Array:
        dot = partial(np.einsum, "ij,j->i")
        chunks = np.array_split(inputs, len(inputs) // 1024 + 1)  # each stays in cache
        return np.concatenate([apply_network(self.parameters, chunk, _apply_dense, dot) for chunk in chunks])

    def format_json(self) -> str:
        arrays = {"scaling": self.scaling, **dict(zip(PARAMETER_NAMES, self.parameters, strict=True))}
        # The shortest decimals that identify each float32.
        numbers = {name: array.astype(str).astype(float).tolist() for name, array in arrays.items()}
        header = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "holdout": self.holdout,
            "features": self.features,
        }
        return json.dumps(header | numbers, separators=(",", ":")) + "\n"


def load_model(path: str | os.PathLike[str] | None = None) -> Model:
    """Without `path`, the pretrained model."""
    try:
        document = json.loads(Path(path or PRETRAINED_PATH).read_bytes())
        if document["format"] != FORMAT:
            raise ValueError(document["format"])
        if document["format_version"] > FORMAT_VERSION:
            raise MutualsError(f"the model {path} was written by a later release of mutuals. Upgrade mutuals.")
        scaling, *parameters = arrays = [np.array(document[name], np.float32) for name in ("scaling", *PARAMETER_NAMES)]
        inputs, first, second = len(document["features"]), len(parameters[1]), len(parameters[3])
        shapes = [(3, inputs), (inputs, first), (first,), (first, second), (second,), (second,), (inputs,)]
        # The compiled layers check no bounds.
        if [array.shape for array in arrays] != shapes or not all(np.isfinite(array).all() for array in arrays):
            raise ValueError("the arrays are inconsistent")
        if scaling[[0, 2]].min() <= 0:
            raise ValueError("an offset or deviation is not positive")
        return Model(list(map(str, document["features"])), scaling, parameters, dict(document["holdout"]))
    except OSError as error:
        raise MutualsError(f"cannot read the model {path}: {error.strerror}.") from error
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise MutualsError(f"{path} is corrupt, or is no model that `mutuals train` wrote.") from error
