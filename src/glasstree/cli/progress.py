"""A line on standard error that says what is going on, once the work turns out to be slow."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from glasstree.cli.terminal import note
from glasstree.progress import watch

_PATIENCE = 2.0
_LOG_EVERY = 15.0

#: Names the next step.
Say = Callable[[str], None]


@contextmanager
def progress(doing: str) -> Iterator[Say]:
    """Show the step `doing`, with the detail that learners report. Yields a way to rename it."""
    start, finished, detail = time.monotonic(), threading.Event(), ""

    def say(step: str) -> None:
        nonlocal doing, detail
        doing, detail = step, ""

    def hear(stage: str, done: int, total: int | None) -> None:
        nonlocal detail
        detail = f", {stage}: {done:,}" + (f" of {total:,}" if total else "")

    def line() -> str:
        return f"{doing}{detail} ({time.monotonic() - start:.0f} s)"

    display = threading.Thread(target=_display, args=(line, finished), daemon=True)
    display.start()
    try:
        with watch(hear):
            yield say
    finally:
        finished.set()
        display.join()


def _display(line: Callable[[], str], finished: threading.Event) -> None:
    if not sys.stderr.isatty():
        while not finished.wait(_LOG_EVERY):
            note(line())
    elif not finished.wait(_PATIENCE):
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        console = Console(stderr=True)
        with Live(
            console=console,
            get_renderable=lambda: Text(line()),
            transient=True,
            redirect_stdout=False,
        ):
            finished.wait()
