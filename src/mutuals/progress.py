"""Reports the progress of a build on standard error."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.status import Status

STEP_LOG_DELAY_SECONDS = 8


def escape_control_characters(text: object) -> str:
    """Prevents text from the data from sending escape sequences to the terminal."""
    return "".join(repr(c)[1:-1] if c < " " or "\x7f" <= c <= "\x9f" else c for c in str(text))


def print_message(message: str) -> None:
    print("mutuals:", "\n".join(map(escape_control_characters, message.split("\n"))), file=sys.stderr, flush=True)


class Progress:
    """A terminal gets one live line. A log gets a line for each step, after STEP_LOG_DELAY_SECONDS."""

    def __init__(self, *, quiet: bool = False, verbose: bool = False) -> None:
        self.quiet = quiet
        self.verbose = verbose
        self._started = time.monotonic()
        self._first_step_seconds: float | None = None
        self._status: Status | None = None
        self._logged_messages: set[str] = set()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def log(self, message: str) -> None:
        """Prints each distinct message once, since an evaluation runs the same models for every score."""
        if not self.quiet and message not in self._logged_messages:
            self._logged_messages.add(message)
            print_message(message)

    def log_step(self, name: str, index: int, total: int) -> None:
        line = f"step {index} of {total}: {name}"
        self._first_step_seconds = self._first_step_seconds or self.seconds  # excludes dbt's start-up
        if self._status:
            self._status.update(line)
        elif self.seconds - self._first_step_seconds > STEP_LOG_DELAY_SECONDS:
            self.log(f"{line} (at {self.seconds:.0f} s)")

    @contextmanager
    def show_bar(self, label: str, shares: Sequence[float]) -> Iterator[list[Callable[[float], None]]]:
        """Yields a function for each phase, which takes its completed fraction. A log gets a line for each fifth."""
        from rich.console import Console
        from rich.progress import Progress as Bar

        is_live = not self.quiet and sys.stderr.isatty()
        with Bar(console=Console(stderr=True), transient=True, disable=not is_live) as bar:
            task = bar.add_task(label, total=1)

            def update_bar(phase: int, fraction: float) -> None:
                completed = (sum(shares[:phase]) + shares[phase] * fraction) / sum(shares)
                bar.update(task, completed=completed)
                if not is_live:
                    self.log(f"{label}: {int(completed * 5) * 20}%")

            yield [partial(update_bar, phase) for phase in range(len(shares))]

    @contextmanager
    def show_status(self) -> Iterator[None]:
        if self.quiet or self.verbose or not sys.stderr.isatty():
            yield
            return
        from rich.console import Console

        try:
            with Console(stderr=True, soft_wrap=True).status("starting dbt") as self._status:
                yield
        finally:
            self._status = None
