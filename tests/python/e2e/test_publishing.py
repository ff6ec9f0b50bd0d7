"""Whatever happens to a build, the published file is wholly old or wholly new, and nobody else's data is lost."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import duckdb
import pytest
from command_line import COMMAND, DBT, copy_checkout, create_environment, run_mutuals, start_mutuals
from dbt_driver import ROOT

from mutuals import MutualsError, Results
from mutuals.files import lock_temporary_directory
from mutuals.publishing.publication import Publication

ERASED = "erased-person-7f3a"
OLD = [ERASED, *"abcdefgh"]
NEW = list("abcdefghijk")
FILES = ["friends.csv", "mutuals.duckdb", "mutuals.private.duckdb"]
pytestmark = pytest.mark.slow
interfaces = pytest.mark.parametrize("interface", ["mutuals", "dbt"])


def write_ring(directory, users):
    pairs = zip(users, users[1:] + users[:1], strict=True)
    (directory / "friends.csv").write_text("user_id,friend_id\n" + "".join(f"{a},{b}\n" for a, b in pairs))


def get_published_ring(directory):
    """OLD or NEW, after checking that every table describes that same ring."""
    with Results(directory / "mutuals.duckdb") as results:
        users = {user for (user,) in results.sql("select user_id from users").fetchall()}
        (ring,) = (ring for ring in (OLD, NEW) if set(ring) == users)
        sizes = [len(results.table(name)) for name in ("common_friends", "friendships", "recommendations")]
        assert [results.summary.user_count, *sizes] == [len(ring), len(ring), 2 * len(ring), 2 * len(ring)]
    return ring


def list_files(directory):
    return sorted(path.name for path in directory.iterdir())


@pytest.fixture(scope="module")
def old_results(tmp_path_factory):
    directory = tmp_path_factory.mktemp("publishing")
    write_ring(directory, OLD)
    run_mutuals(directory, "build", "friends.csv")
    return {path: path.read_bytes() for path in directory.glob("*.duckdb")}


def restore_results(old_results):
    for path, content in old_results.items():
        path.write_bytes(content)


@pytest.fixture
def directory(old_results):
    """Holds the results of the OLD ring, and the NEW ring as input. Its path is the same in every test."""
    directory = next(iter(old_results)).parent
    shutil.rmtree(directory)
    directory.mkdir()
    restore_results(old_results)
    write_ring(directory, NEW)
    return directory


@pytest.fixture(scope="module")
def commands(tmp_path_factory):
    """The command line that builds friends.csv through each interface."""
    target = tmp_path_factory.mktemp("target")
    options = [
        "--project-dir",
        ROOT,
        "--profiles-dir",
        ROOT / "profiles",
        "--target-path",
        target,
        "--log-path",
        target,
    ]
    return {
        "mutuals": [*COMMAND, "build", "friends.csv"],
        "dbt": [DBT, "build", "--vars", "{mutuals_input: friends.csv}", *options],
    }


@contextmanager
def open_reader(db, *, read_only):
    """Another program that has the file open, and counts the users whenever it is asked."""
    script = f"""
import duckdb, sys
connection = duckdb.connect(sys.argv[1], read_only={read_only})
for _ in sys.stdin:
    print(connection.sql("select count(*) from users").fetchall()[0][0], flush=True)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script, db], **pipes) as process:

        def count_users():
            print(file=process.stdin, flush=True)
            return int(process.stdout.readline())

        yield count_users


@pytest.mark.parametrize(("interface", "read_only"), [("mutuals", True), ("dbt", True), ("dbt", False)])
def test_a_reader_never_blocks_a_build_and_an_erased_user_leaves_the_bytes(directory, commands, interface, read_only):
    db = directory / "mutuals.duckdb"
    db.chmod(0o640)
    assert ERASED.encode() in db.read_bytes()
    with open_reader(db, read_only=read_only) as count_users:
        assert count_users() == len(OLD)
        run_mutuals(directory, command=commands[interface])
        assert count_users() == len(OLD)
        assert get_published_ring(directory) == NEW
    assert not [path for path in directory.iterdir() if ERASED.encode() in path.read_bytes()]
    assert db.stat().st_mode & 0o777 == 0o640
    assert list_files(directory) == FILES


def test_the_database_of_another_application_is_kept(directory):
    with duckdb.connect(directory / "app.duckdb") as connection:
        connection.execute("create table users as select 1")
    before = (directory / "app.duckdb").read_bytes()
    assert (
        "which mutuals did not create"
        in run_mutuals(directory, "build", "friends.csv", "--db", "app.duckdb", code=1).stderr
    )
    assert (directory / "app.duckdb").read_bytes() == before


@pytest.mark.parametrize("db", ["friends.csv", "."])
def test_what_is_no_database_is_kept(directory, db):
    before = (directory / "friends.csv").read_bytes()
    run_mutuals(directory, "build", "friends.csv", "--db", db, code=1)
    assert (directory / "friends.csv").read_bytes() == before
    assert list_files(directory) == FILES


def test_a_table_that_is_created_during_a_build_is_kept(directory, tmp_path):
    db = directory / "mutuals.duckdb"
    publication = Publication(duckdb.connect(), db, tmp_path, "mutuals")
    with duckdb.connect(db) as connection:
        connection.execute("create table notes as select 1")
    before = db.read_bytes()
    with pytest.raises(MutualsError, match="during the build"):
        publication.commit()
    assert db.read_bytes() == before


def test_a_late_write_to_the_old_file_is_not_replayed_into_the_new_one(directory, commands):
    script = "import duckdb, os; c = duckdb.connect('mutuals.duckdb'); print(flush=True); input()\n"
    script += "c.execute('delete from users'); os._exit(0)"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], cwd=directory, **pipes) as writer:
        writer.stdout.readline()
        run_mutuals(directory, command=commands["mutuals"])
        writer.communicate(b"\n")
    with pytest.raises(MutualsError, match="had an earlier version"):
        get_published_ring(directory)
    run_mutuals(directory, command=commands["mutuals"])
    assert get_published_ring(directory) == NEW
    assert list_files(directory) == FILES


def test_the_log_of_a_crashed_writer_does_not_reach_the_new_file(directory):
    script = "import duckdb, os; c = duckdb.connect('mutuals.duckdb')\n"
    script += "c.execute('delete from users; create table notes as select 7'); os._exit(0)"
    subprocess.run([sys.executable, "-c", script], cwd=directory, check=True)
    assert (directory / "mutuals.duckdb.wal").exists()
    run_mutuals(directory, "build", "friends.csv")
    assert get_published_ring(directory) == NEW
    assert Results(directory / "mutuals.duckdb").table("notes").fetchall() == [(7,)]
    assert list_files(directory) == FILES


def test_concurrent_builds_wait_for_the_lock(directory, commands):
    with lock_temporary_directory(directory / "mutuals.duckdb"):
        builds = [start_mutuals(directory, command=command) for command in commands.values()]
        assert all("waiting for another run" in build.stderr.readline() for build in builds)
        assert get_published_ring(directory) == OLD
    for build in builds:
        build.communicate()
    assert [build.returncode for build in builds] == [0, 0]
    assert get_published_ring(directory) == NEW
    assert list_files(directory) == FILES


def start_and_wait_for_files(directory, command):
    """Starts a build, and returns once it has begun to write. The time before that is dbt's start-up."""
    stale_files = set(directory.glob(".*/run-*/*.duckdb"))
    build = start_mutuals(directory, command=command)
    while build.poll() is None and set(directory.glob(".*/run-*/*.duckdb")) <= stale_files:
        time.sleep(0.01)
    return build


@pytest.mark.parametrize(("interface", "kill_count"), [("dbt", 20), ("mutuals", 6)])
def test_a_killed_build_leaves_one_whole_result(directory, old_results, commands, interface, kill_count):
    db = directory / "mutuals.duckdb"
    build = start_and_wait_for_files(directory, commands[interface])
    start_time = time.monotonic()
    build.communicate()
    seconds = time.monotonic() - start_time

    interrupted_count = 0
    for index in range(1, kill_count + 1):
        restore_results(old_results)
        build = start_and_wait_for_files(directory, commands[interface])
        time.sleep(seconds * index / kill_count)
        with suppress(ProcessLookupError):
            (os.killpg if index % 2 else os.kill)(build.pid, signal.SIGKILL)  # with its children, or orphaning them
        build.communicate()
        assert (get_published_ring(directory) == OLD) == (db.read_bytes() == old_results[db])
        assert len(list(directory.glob(".*/run-*"))) <= 1
        interrupted_count += any(directory.glob(".*/run-*/*.duckdb"))
    assert interrupted_count

    run_mutuals(directory, command=commands[interface])
    assert get_published_ring(directory) == NEW
    assert list_files(directory) == FILES


@pytest.mark.parametrize(("last_action", "ring"), [("None", OLD), ("rename(*paths)", NEW)])
def test_a_kill_on_either_side_of_the_last_rename(directory, commands, last_action, ring):
    script = f"""
import os
from dbt.cli.main import cli
rename = os.replace
def replace(*paths):
    if os.path.basename(paths[1]) != "mutuals.duckdb":
        return rename(*paths)
    {last_action}
    os.kill(os.getpid(), 9)
os.replace = replace
cli()
"""
    run_mutuals(directory, command=[sys.executable, "-c", script, *commands["dbt"][1:]], code=-signal.SIGKILL)
    assert get_published_ring(directory) == ring
    done = run_mutuals(directory, "explain", "a", "c", code=int(ring == OLD))
    assert ("not from the same build" in done.stderr) == (ring == OLD)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_stops_dbt_and_cleans_up(directory, stop):
    build = start_mutuals(directory, "build", "friends.csv")
    build.stderr.readline()  # the project's first note: dbt is at work
    (worker,) = Path(f"/proc/{build.pid}/task/{build.pid}/children").read_text().split()
    os.killpg(build.pid, stop)
    assert "Traceback" not in build.communicate()[1]
    assert build.returncode == 128 + stop
    with pytest.raises(ProcessLookupError):
        os.kill(int(worker), 0)
    assert get_published_ring(directory) == OLD
    assert list_files(directory) == FILES


@pytest.mark.parametrize(("interface", "share"), [("mutuals", 0.001), ("mutuals", 0.5), ("dbt", 0.5), ("dbt", 0.9)])
def test_a_full_disk(directory, commands, interface, share):
    """A limit on the size of files makes writes fail part way, as a full disk does, and needs no privileges."""
    limit = int((directory / "mutuals.private.duckdb").stat().st_size * share)
    set_limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limit, limit))
    done = run_mutuals(directory, command=commands[interface], code=1, preexec_fn=set_limit)
    assert "File too large" in done.stdout + done.stderr
    assert get_published_ring(directory) == OLD
    assert list_files(directory) == FILES


@interfaces
def test_a_failing_data_test(directory, tmp_path, interface):
    project = copy_checkout(tmp_path)
    (project / "tests/nobody_is_k.sql").write_text("select * from {{ ref('recommendations') }} where user_id = 'k'")
    env = create_environment(PYTHONPATH=project / "src", MUTUALS_DB=directory / "mutuals.duckdb")
    if interface == "dbt":
        done = run_mutuals(
            project, "build", "--vars", f"mutuals_input: {directory}/friends.csv", command=[DBT], code=1, env=env
        )
        assert "nothing was published" in done.stdout
    else:
        done = run_mutuals(directory, "build", "friends.csv", code=1, env=env)
        assert "the data test nobody_is_k failed on 2 rows" in done.stderr
    assert get_published_ring(directory) == OLD
    assert list_files(directory) == FILES
