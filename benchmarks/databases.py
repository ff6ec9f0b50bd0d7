"""A build from PostgreSQL against one from CSV, and a sync of 1% of the lists against the first sync."""

import shutil
import statistics
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb
import psycopg

from benchmarks import graphs
from benchmarks.builds import MILLION_USERS, assert_equal_results, create_build_job
from benchmarks.measure import Cost, create_mutuals_job, fetch_row, measure_medians, print_header, print_row, run_job
from tests.python.postgres_server import create_database, run_postgres

# Swaps the first two candidates of one user in a hundred.
CHANGE_LISTS = """
    update recommendations set rank = 3 - rank
    where rank <= 2 and user_id in (select user_id from users where rowid % 100 = 0 and recommendation_count > 1)
"""
CHECKSUM = """
    select count(*), sum(cast(user_id as bigint) % 1009 * cast(candidate_id as bigint) * rank) from recommendations
"""


@contextmanager
def load_friendships(graph: str) -> Iterator[tuple[str, psycopg.Connection]]:
    """A server with default settings, and the graph in a table with the id and timestamps that Rails adds."""
    with run_postgres() as server_url, create_database(server_url) as url, psycopg.connect(url) as connection:
        connection.autocommit = True
        connection.execute("""
            create table friendships (
                id bigserial, user_id bigint, friend_id bigint,
                created_at timestamp default now(), updated_at timestamp default now()
            )
        """)
        statement = "copy friendships (user_id, friend_id) from stdin (format csv, header)"
        with graphs.get_csv_path(graph).open("rb") as file, connection.cursor().copy(statement) as copy:
            shutil.copyfileobj(file, copy)
        connection.execute("vacuum analyze friendships")
        connection.execute("checkpoint")
        yield url, connection


def benchmark_input(run_count: int, graph: str = MILLION_USERS) -> None:
    """The server shares the machine's cores. Its memory is not counted."""
    print_header("graph", "from CSV", "from PostgreSQL", "ratio")
    with load_friendships(graph) as (url, _):
        jobs = [create_build_job(graph), create_mutuals_job("postgres", "build", "friendships", "--source-url", url)]
        csv_cost, postgres_cost = measure_medians(run_count, *jobs)
    assert_equal_results(jobs)
    print_row(graph, csv_cost, postgres_cost, postgres_cost.seconds / csv_cost.seconds)


def benchmark_sync(run_count: int, graph: str = MILLION_USERS) -> None:
    print_header("rows", "first sync", "1% of lists changed", "ratio")
    with load_friendships(graph) as (url, connection):
        run_job(create_mutuals_job("postgres", "build", "friendships", "--source-url", url))
        first, second = create_mutuals_job("postgres", "sync", url), create_mutuals_job("changed", "sync", url)
        second.directory.mkdir(exist_ok=True)
        shutil.copyfile(first.db, second.db)
        with duckdb.connect(second.db) as results:
            results.execute(CHANGE_LISTS)

        costs: list[list[Cost]] = [[], []]
        for _ in range(run_count):
            connection.execute("drop table if exists recommendations, recommendations_mutuals_digests")
            for job, job_costs in zip((first, second), costs, strict=True):
                # Autovacuum and the checkpointer do this between two nightly runs.
                connection.execute("vacuum")
                connection.execute("checkpoint")
                job_costs.append(run_job(job, clean=False))
                if connection.execute(CHECKSUM).fetchone() != fetch_row(job, CHECKSUM):
                    sys.exit("the synced table differs from the results")
    first_cost, second_cost = (
        Cost(statistics.median(cost.seconds for cost in job_costs), max(cost.gb for cost in job_costs))
        for job_costs in costs
    )
    print_row(f"{fetch_row(first, CHECKSUM)[0]:,}", first_cost, second_cost, second_cost.seconds / first_cost.seconds)
