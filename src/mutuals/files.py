"""Replaces a file atomically, so that a crash at any moment leaves it wholly old or wholly new."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mutuals.database import get_private_path
from mutuals.errors import MutualsError


def resolve_output_path(path: str | os.PathLike[str], *, results_path: Path | None = None) -> Path:
    """The absolute path of the file to write. A symlink is followed, so that it stays a symlink.

    It must not be the file at `results_path`, or its private file.
    """
    given = Path(path).expanduser()
    target = Path(os.path.realpath(given))
    if given.exists() and not given.is_file():
        raise MutualsError(f"{given} is not a regular file. Give the path of a file.")
    if not target.parent.is_dir():
        raise MutualsError(f"cannot write {given}: there is no directory {target.parent}.")
    results_files = [results_path, get_private_path(results_path.resolve())] if results_path and target.exists() else []
    if any(file.exists() and target.samefile(file) for file in results_files):
        raise MutualsError(f"{given} is the results file itself. Write to another path.")
    return target


@contextmanager
def lock_temporary_directory(target: Path, log: Callable[[str], None] = lambda _: None) -> Iterator[Path]:
    """An empty, private directory on the target's file system. Holding it is the lock on writing the target.

    Its parent has a fixed name, so that each run deletes the files of a killed run.
    """
    safe_name = re.sub(r"[^-.\w]", "_", target.name, flags=re.ASCII)[:200]
    lock_directory = target.with_name(f".{safe_name}.mutuals-scratch")
    if lock_directory.is_symlink():
        raise MutualsError(f"cannot write {target}: {lock_directory} is a symlink, not a directory.")
    try:
        with _lock_directory(lock_directory, lambda: log(f"waiting for another run that is writing {target}")):
            try:
                _delete_run_directories(lock_directory)
                yield Path(tempfile.mkdtemp(prefix="run-", dir=lock_directory))
            finally:
                _delete_run_directories(lock_directory)
    except OSError as error:
        if isinstance(error, BrokenPipeError) or not str(error.filename or lock_directory).startswith(
            str(lock_directory)
        ):
            raise
        raise MutualsError(f"cannot write {target}: {error.strerror or error}.") from error


def replace_atomically(new_file: Path, target: Path, *, mode: int | None = None) -> None:
    """Flushes `new_file` and renames it over the target, whose permissions it takes unless `mode` is given."""
    if mode is not None:
        new_file.chmod(mode)
    elif target.exists():
        shutil.copymode(target, new_file)
        with suppress(PermissionError):  # chown requires membership of the group
            os.chown(new_file, -1, target.stat().st_gid)
    _flush_to_disk(new_file)
    os.replace(new_file, target)
    _flush_to_disk(target.parent)


@contextmanager
def open_replacement(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yields a path to write, in a temporary directory. That file becomes `path` if the block ends without an error."""
    target = resolve_output_path(path)
    with lock_temporary_directory(target) as directory:
        yield directory / target.name
        replace_atomically(directory / target.name, target)


@contextmanager
def _lock_directory(lock_directory: Path, on_wait: Callable[[], None]) -> Iterator[None]:
    try:
        import fcntl
    except ImportError:
        raise MutualsError("writing a file needs POSIX file locks. Use Linux, macOS or WSL.") from None

    path = lock_directory / "lock"
    while True:
        lock_directory.mkdir(exist_ok=True)
        try:
            lock = path.open("ab")
        except FileNotFoundError:  # the previous lock holder has removed the directory
            continue
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                on_wait()
                fcntl.flock(lock, fcntl.LOCK_EX)
            # Each holder unlinks the file on release, and a lock on an unlinked file excludes no other process.
            if os.fstat(lock.fileno()).st_nlink == 0:
                continue
            try:
                yield
            finally:
                path.unlink(missing_ok=True)
                with suppress(OSError):  # the next holder has created its lock file
                    lock_directory.rmdir()
            return


def _delete_run_directories(lock_directory: Path) -> None:
    for directory in lock_directory.glob("run-*"):
        shutil.rmtree(directory, ignore_errors=True)


def _flush_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
