"""Runs the benchmarks and prints the tables of the docs. Run nothing else meanwhile."""

import argparse

from benchmarks import builds, databases, interfaces, quality
from benchmarks.ranking import benchmark_ranking
from benchmarks.reading import benchmark_reading

PARTS = {
    "ranking": benchmark_ranking,
    "peers": builds.benchmark_peers,
    "hubs": builds.benchmark_hubs,
    "scale": builds.benchmark_scale,
    "storage": builds.benchmark_storage,
    "rules": builds.benchmark_rules,
    "scores": builds.benchmark_scores,
    "quality": quality.benchmark_quality,
    "times": quality.benchmark_times,
    "sql": builds.benchmark_sql,
    "reading": benchmark_reading,
    "startup": interfaces.benchmark_startup,
    "commands": interfaces.benchmark_commands,
    "outputs": interfaces.benchmark_outputs,
    "database-input": databases.benchmark_input,
    "sync": databases.benchmark_sync,
}

parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all, if none is given")
parser.add_argument("--runs", type=int, default=3, help="how many runs each median is taken from")
options = parser.parse_args()
if unknown := set(options.parts) - set(PARTS):
    parser.error(f"no such part: {', '.join(unknown)}")

builds.warm_up()
for name in options.parts or PARTS:
    PARTS[name](options.runs)
