"""TwoSteps.java on Hadoop's local runner, from the jars that pyspark ships. Compiling takes about a second of its time.

python -m benchmarks.peers.map_reduce PAIRS.csv OUT.duckdb
"""

import os
import subprocess
import sys
import tempfile
from importlib.metadata import distribution
from pathlib import Path

import duckdb


def main(file: str, database: str) -> None:
    jar_directory = Path(str(distribution("pyspark").locate_file("pyspark/jars")))
    jars = [
        *jar_directory.glob("hadoop-client-*"),
        *jar_directory.glob("slf4j-api-*"),
        *jar_directory.glob("jcl-over-slf4j-*"),
    ]
    with tempfile.TemporaryDirectory() as temporary_directory:
        classes = ["-cp", os.pathsep.join(map(str, [*jars, temporary_directory]))]
        subprocess.run(
            ["javac", *classes, "-d", temporary_directory, Path(__file__).with_name("TwoSteps.java")], check=True
        )
        subprocess.run(["java", *classes, "TwoSteps", file, temporary_directory], check=True)
        names = ["user_id", "candidate_id", "rank", "mutual_friend_count", "mutual_friends_preview"]
        duckdb.connect(database).read_csv(f"{temporary_directory}/ranked/part-*", sep="\t", names=names).create(
            "recommendations"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
