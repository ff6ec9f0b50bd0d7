"""A temporary PostgreSQL server on loopback, from the binaries of Debian's package or those on PATH."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg


def find_binary_directory() -> Path:
    candidates = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    initdb = candidates[-1] if candidates else shutil.which("initdb")
    if initdb is None:
        raise RuntimeError("PostgreSQL is not installed. On Debian or Ubuntu, run: apt-get install postgresql")
    return Path(initdb).parent


@contextmanager
def run_postgres(**parameters: str) -> Iterator[str]:
    """Yields the superuser's URL, which has a password and no database name. `parameters` configure the server."""
    binaries, password = find_binary_directory(), secrets.token_hex(12)
    user = "postgres" if os.geteuid() == 0 else None  # the server does not run as root
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="mutuals-postgres-") as directory:

        def run_program(name: str, *arguments: str) -> None:
            command = [binaries / name, "--pgdata=data", *arguments]
            subprocess.run(command, cwd=directory, user=user, check=True, stdout=subprocess.DEVNULL)

        if user:
            shutil.chown(directory, user)
        Path(directory, "password").write_text(password)
        Path(directory, "password").chmod(0o644)
        authentication = ["--username=postgres", "--pwfile=password", "--auth=scram-sha-256"]
        run_program("initdb", *authentication, "--encoding=UTF8", "--no-locale", "--no-sync")
        parameters |= {"listen_addresses": "127.0.0.1", "port": str(port), "unix_socket_directories": ""}
        with Path(directory, "data/postgresql.conf").open("a") as configuration:
            configuration.writelines(f"{name} = '{value}'\n" for name, value in parameters.items())
        run_program("pg_ctl", "start", "--wait", "--log=server.log")
        try:
            yield f"postgresql://postgres:{password}@127.0.0.1:{port}"
        finally:
            run_program("pg_ctl", "stop", "--mode=immediate")


@contextmanager
def create_database(server_url: str) -> Iterator[str]:
    """Yields the URL of a new, empty database, and then drops it."""
    with psycopg.connect(f"{server_url}/postgres", autocommit=True) as connection:
        connection.execute("create database app")
        try:
            yield f"{server_url}/app"
        finally:
            connection.execute("drop database app with (force)")
