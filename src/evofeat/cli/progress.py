"""Progress on standard error: one live line on a terminal, and a few plain lines elsewhere."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Column

from evofeat.cli.output import tell
from evofeat.jit.compiled import announce_first_compile
from evofeat.search.progress import Record, watching

_SECONDS_BETWEEN_LINES = 10.0
_COMPILING = "Compiling for this machine. This is done once, and takes under a minute."


def announce_compiling() -> None:
    announce_first_compile(lambda: tell(_COMPILING))


class Display:
    """The progress of one stage of a command."""

    def __init__(self, title: str, live: Progress | None) -> None:
        self._title = title
        self._live = live
        self._fits = ""
        self._last_line = time.monotonic()

    def on_step(self, step: int, record: Record) -> None:
        if self._fits:
            self._show(f"{self._fits}; step {step} of a search")
        else:
            self._show(f"step {step}, best training fitness {record.best_fitness:.4g}")

    def on_fit(self, done: int, total: int) -> None:
        self._fits = f"{done} of {total} fits done"
        self._show(self._fits)

    def _show(self, state: str) -> None:
        text = f"{self._title}: {state}"
        if self._live is not None:
            self._live.update(self._live.task_ids[0], description=text)
        elif time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            tell(text)


@contextmanager
def showing(title: str) -> Iterator[Display]:
    """Show the steps of the searches that this thread runs in the block."""
    with _live_line(title) as live:
        display = Display(title, live)
        with watching(display.on_step):
            yield display


@contextmanager
def _live_line(title: str) -> Iterator[Progress | None]:
    console = Console(stderr=True, highlight=False, markup=False, emoji=False)
    if not sys.stderr.isatty() or console.is_dumb_terminal:
        tell(f"{title} ...")
        yield None
        return
    spinner = SpinnerColumn("dots" if console.encoding.startswith("utf") else "line")
    text = TextColumn(
        "{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1)
    )
    columns = spinner, TimeElapsedColumn(), text
    with Progress(
        *columns,
        console=console,
        expand=True,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=8,
    ) as live:
        live.add_task(title, total=None)
        yield live
