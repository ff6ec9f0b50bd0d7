"""Recall of each score on the public graphs, by `mutuals evaluate`, and the training of the shipped model."""

import statistics
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import mutuals
from benchmarks import graphs
from benchmarks.chart import save_recall_chart
from benchmarks.measure import WORK_DIRECTORY, print_header, print_row
from mutuals.learning.examples import Examples, collect_examples
from mutuals.learning.fitting import create_model, fit_model
from mutuals.learning.model import PRETRAINED_PATH
from mutuals.learning.training import load_split_graph
from mutuals.progress import Progress

LISTS_PER_GRAPH = 30_000
DRAW_COUNT = 400_000
TIME_COLUMNS = {"CollegeMsg": 3, "BitcoinOTC": 4, "MathOverflow": 3}
HALF_LIFE = "30d"


@cache
def get_examples(name: str) -> tuple[list[str], list[Examples]]:
    """The pairs that an evaluation hides by default are in none of them."""
    graph, _ = load_split_graph({"input": graphs.get_public_path(name)}, Progress(quiet=True))
    return collect_examples(graph, [], LISTS_PER_GRAPH, lambda _: None)


def pretrain_model(names: list[str], path: Path) -> Path:
    examples = [chunk for name in names for chunk in get_examples(name)[1]]
    model = fit_model(create_model(), get_examples(names[0])[0], examples, DRAW_COUNT, 0.004, lambda _: None)
    path.write_text(replace(model, holdout={"split": "hash", "seed": 0, "hidden_percent": 10}).format_json())
    return path


def evaluate_recall(name: str, **settings: object) -> dict[str, float]:
    evaluation = mutuals.evaluate(graphs.get_public_path(name), quiet=True, **settings)
    return {row.score: row.recall for row in evaluation.overall}


def evaluate_trained(name: str, score: list[str], **settings: object) -> tuple[dict[str, float], float]:
    """The recalls with the model that a user ends up with, and the seconds that its training took."""
    start_time = time.perf_counter()
    training = mutuals.train(graphs.get_public_path(name), WORK_DIRECTORY / "trained.json", quiet=True, **settings)
    seconds = time.perf_counter() - start_time
    return evaluate_recall(name, score=[*score, "learned"], model=training.path, **settings), seconds


def print_recalls(recalls: dict[str, dict[str, float]], reference: str) -> dict[str, float]:
    """Prints a row for each score, and returns its mean over the graphs."""
    means = {score: statistics.fmean(row[score] for row in recalls.values()) for score in next(iter(recalls.values()))}
    print_header("score", *recalls, "mean", f"÷ {reference}")
    for score, mean in sorted(means.items(), key=lambda item: -item[1]):
        print_row(
            score, *(f"{row[score]:.3f}" for row in recalls.values()), f"{mean:.3f}", f"{mean / means[reference]:.3f}"
        )
    return means


def benchmark_quality(_run_count: int) -> None:
    recalls = {}
    for name in graphs.PUBLIC:
        model = pretrain_model([other for other in graphs.PUBLIC if other != name], WORK_DIRECTORY / "left_out.json")
        recalls[name] = evaluate_recall(name, model=model)
        trained, seconds = evaluate_trained(name, [])
        recalls[name]["learned, trained"] = trained["learned"]
        print(f"Training on {name} took {seconds:.0f} s.", flush=True)
    save_recall_chart(print_recalls(recalls, "adamic_adar"), WORK_DIRECTORY / "recall.svg")


def benchmark_times(_run_count: int) -> None:
    recalls, follow_recalls = {}, {}
    for name, column in TIME_COLUMNS.items():
        recalls[name], _ = evaluate_trained(name, ["adamic_adar"], time_column=column)
        recent = evaluate_recall(name, score="adamic_adar", time_column=column, half_life=HALF_LIFE)
        recalls[name][f"adamic_adar, half_life {HALF_LIFE}"] = recent["adamic_adar"]
        follow_recalls[name], _ = evaluate_trained(name, ["mutual_count"], time_column=column, friendship="follows")
    print_recalls(recalls, "adamic_adar")
    print_recalls(follow_recalls, "mutual_count")


if __name__ == "__main__":
    pretrain_model(list(graphs.PUBLIC), PRETRAINED_PATH)
