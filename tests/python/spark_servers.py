"""A standalone cluster and a Thrift server, from the jars that pyspark ships, on 127.0.0.1."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from dbt_driver import ROOT
from spark_driver import ENVIRONMENT

LOOPBACK = "127.0.0.1"


def find_free_port():
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, process, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process.poll() is None, process.log.read_text()[-5000:]
        assert time.monotonic() < deadline, process.log.read_text()[-5000:]
        time.sleep(0.05)


class Servers(ExitStack):
    """Each process leads a group of its own, and leaving the `with` block kills those groups."""

    def __init__(self, directory, configuration):
        import pyspark

        super().__init__()
        self.directory, self.home = directory, Path(pyspark.__file__).parent
        defaults = {
            "spark.driver.host": LOOPBACK,
            "spark.driver.bindAddress": LOOPBACK,
            "spark.master.rest.enabled": "false",
            "spark.ui.enabled": "false",
            "spark.local.dir": directory,
            **configuration,
        }
        (directory / "spark-defaults.conf").write_text("".join(f"{name} {value}\n" for name, value in defaults.items()))
        self.environment = {
            **os.environ,
            **ENVIRONMENT,
            "SPARK_HOME": str(self.home),
            "SPARK_CONF_DIR": str(directory),
        }

    @contextmanager
    def run_process(self, name, command, environment):
        log = self.directory / f"{name}.log"
        with log.open("w") as file:
            options = {"stdout": file, "stderr": file, "cwd": self.directory, "process_group": 0}
            process = subprocess.Popen([str(part) for part in command], env=self.environment | environment, **options)
        process.log = log
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def start(self, name, *command, **environment):
        return self.enter_context(
            self.run_process(name, command, {key: str(value) for key, value in environment.items()})
        )

    def start_cluster(self):
        """The master's URL, and its two workers."""
        port = find_free_port()
        url = f"spark://{LOOPBACK}:{port}"
        launch, address = self.home / "bin/spark-class", ["--host", LOOPBACK, "--webui-port", 0]
        master = self.start("master", launch, "org.apache.spark.deploy.master.Master", *address, "--port", port)
        wait_until(lambda: "ALIVE" in master.log.read_text(), master)
        worker = [launch, "org.apache.spark.deploy.worker.Worker", *address, "--cores", 1, "--memory", "2g"]
        workers = [self.start(name, *worker, "--work-dir", self.directory / name, url) for name in ("one", "two")]
        wait_until(lambda: master.log.read_text().count("Registering worker") >= 2, master)
        return url, workers

    def start_thrift(self):
        """The server's port."""
        port = find_free_port()
        server = self.start(
            "thrift",
            *[self.home / "bin/spark-submit", "--master", "local[2]"],
            *["--class", "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2", "spark-internal"],
            *[
                "--hiveconf",
                f"hive.server2.thrift.bind.host={LOOPBACK}",
                "--hiveconf",
                f"hive.server2.thrift.port={port}",
            ],
        )

        def is_listening():
            with socket.socket() as client:
                return client.connect_ex((LOOPBACK, port)) == 0

        wait_until(is_listening, server)
        return port

    def start_build(self, target, settings, *arguments, **environment):
        variables = json.dumps({f"mutuals_{name}": value for name, value in settings.items()}, default=str)
        return self.start(
            "dbt",
            *[Path(sys.executable).with_name("dbt"), "build", "--target", target, "--vars", variables],
            *["--project-dir", ROOT, "--profiles-dir", ROOT / "profiles", *arguments],
            *["--target-path", self.directory / "target", "--log-path", self.directory / "logs"],
            **environment,
        )


def get_executor_pid(worker):
    """The process id of a worker's one executor."""
    children = subprocess.check_output(["pgrep", "-P", str(worker.pid), "java"], text=True)
    (executor,) = children.split()
    return int(executor)
