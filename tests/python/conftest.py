"""The fixtures through which tests drive dbt."""

import os
from contextlib import closing
from pathlib import Path

import pytest
import showcase as showcase_graph
from app_database import PostgresApp, SqliteApp
from dbt_driver import Project
from hypothesis import HealthCheck, settings
from postgres_server import create_database, run_postgres
from reader_driver import Reader
from spark_driver import SparkProject

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


@pytest.fixture
def build(tmp_path):
    """build(input=..., top_k=3) runs dbt into this test's own database."""
    return Project(tmp_path).build


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """read(text, shape=...) runs just the reader, without dbt."""
    return Reader(tmp_path_factory.mktemp("reader"))


@pytest.fixture(scope="session")
def data_dir():
    if "MUTUALS_DATA_DIR" not in os.environ:
        pytest.skip("MUTUALS_DATA_DIR does not name the directory of public data sets")
    return Path(os.environ["MUTUALS_DATA_DIR"]).resolve()


@pytest.fixture(scope="session")
def showcase(tmp_path_factory):
    """The path of a published database that has a little of everything. Copy it before changing it."""
    return showcase_graph.publish(tmp_path_factory.mktemp("showcase"))


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """spark.build(...) is build(...) on a local Spark session."""
    return SparkProject(tmp_path_factory.mktemp("spark"))


@pytest.fixture(scope="session")
def postgres_url():
    with run_postgres(fsync="off") as url:
        yield url


@pytest.fixture
def postgres(postgres_url):
    with create_database(postgres_url) as url, closing(PostgresApp(url)) as app:
        yield app


@pytest.fixture
def sqlite(tmp_path):
    with closing(SqliteApp(f"sqlite:///{tmp_path}/app.db")) as app:
        yield app


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def app(request):
    """An application's empty database, of each kind."""
    return request.getfixturevalue(request.param)
