"""Fits the network with autograd, by a softmax of each label against its viewer's negatives."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import autograd.numpy as anp
import numpy as np
from autograd import grad
from autograd.misc.optimizers import adam
from autograd.tracer import getval
from threadpoolctl import threadpool_limits

from mutuals.kernel.sparse import Array
from mutuals.learning.examples import Examples
from mutuals.learning.model import Model, apply_network

HIDDEN_SIZES = (64, 32)
BATCH_LIST_COUNT = 128


def create_model() -> Model:
    """A random network that has no inputs yet."""
    first, second = HIDDEN_SIZES
    normal = np.random.default_rng(0).normal
    parameters = [np.zeros((0, first)), np.zeros(first), normal(0, first**-0.5, (first, second)), np.zeros(second)]
    return Model([], np.zeros((3, 0)), [*parameters, normal(0, second**-0.5, second), np.zeros(0)], {})


def add_features(model: Model, names: list[str], features: Array) -> Model:
    """Adds the inputs that follow the model's own in `names`, scaled to `features`. A trained model ignores them."""
    scaling = []
    for column in features[:: len(features) // 100_000 + 1, len(model.features) :].T:
        offset = np.quantile(column[column > 0], 0.05) if column.any() else 1
        scaling.append([offset, np.log(column + offset).mean(), max(np.log(column + offset).std(), 0.1)])
    weights, *others, input_weights = model.parameters
    new_weights = np.random.default_rng(0).normal(
        0, 0 if model.features else len(names) ** -0.5, (len(scaling), weights.shape[1])
    )
    parameters = [np.vstack([weights, new_weights]), *others, np.r_[input_weights, np.zeros(len(scaling))]]
    return replace(
        model,
        features=names,
        scaling=np.hstack([model.scaling, np.reshape(scaling, (-1, 3)).T], dtype=np.float32),
        parameters=[array.astype(np.float32) for array in parameters],
    )


def fit_model(
    model: Model,
    names: list[str],
    chunks: list[Examples],
    draw_count: int,
    step_size: float,
    on_progress: Callable[[float], None],
) -> Model:
    """Continues from `model` on `draw_count` lists, and returns a moving average of it. It empties `chunks`."""
    examples = Examples(*map(np.concatenate, zip(*chunks, strict=True)))
    chunks.clear()
    model = add_features(model, names, examples.features)
    inputs, rng = model.standardize(examples.features), np.random.default_rng(0)
    starts = np.flatnonzero(examples.is_list_start)
    lengths, average = np.diff(starts, append=len(inputs)), [array.copy() for array in model.parameters]
    # Lists are drawn in proportion to the recall that they offer.
    list_weights = np.add.reduceat(examples.label_weights, starts).astype(np.float64)
    step_count = draw_count // BATCH_LIST_COUNT + 1
    batches = rng.choice(len(starts), (step_count, BATCH_LIST_COUNT), p=list_weights / list_weights.sum())

    def compute_loss(parameters: Sequence[Any], step: int) -> Any:
        lists = batches[step]
        offsets, list_index = (
            np.cumsum(lengths[lists]) - lengths[lists],
            np.repeat(np.arange(len(lists)), lengths[lists]),
        )
        rows = np.arange(len(list_index)) + (starts[lists] - offsets)[list_index]
        logits = apply_network([array.astype(np.float32) for array in parameters], inputs[rows], _apply_dense, anp.dot)
        logits = logits.astype(np.float64)
        logits = logits - np.maximum.reduceat(getval(logits), offsets)[list_index]
        labels = np.flatnonzero(examples.label_weights[rows])
        negative_sums = anp.cumsum(anp.exp(logits) * examples.sample_weights[rows])
        ends = (offsets + lengths[lists] - 1)[list_index[labels]], (offsets - 1)[list_index[labels]]
        negatives = negative_sums[ends[0]] - negative_sums[ends[1]] * (ends[1] >= 0)
        losses = anp.log(anp.exp(logits[labels]) + anp.maximum(negatives, 1e-9)) - logits[labels]
        return anp.sum(losses * examples.label_weights[rows[labels]] / list_weights[lists[list_index[labels]]]) / len(
            lists
        )

    def update_average(parameters: Sequence[Array], step: int, _gradient: object) -> None:
        for mean, array in zip(average, parameters, strict=True):
            mean += (array - mean) * 6 / (step + 6)
        on_progress((step + 1) / step_count)

    # The matrices are small, and the rounding of a threaded BLAS depends on the number of cores.
    with threadpool_limits(1):
        adam(grad(compute_loss), model.parameters, update_average, num_iters=step_count, step_size=step_size)
    return replace(model, parameters=average)


def _apply_dense(inputs: Any, weights: Any, biases: Any) -> Any:
    outputs = anp.dot(inputs, weights) + biases
    return outputs * (getval(outputs) > 0)
