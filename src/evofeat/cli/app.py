"""The `evofeat` program: its commands, and how they end.

A command's module imports pandas, scikit-learn and numba only inside its functions, so that
`--help` is quick.
"""

import io
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from evofeat import __version__
from evofeat.cli.commands.compare import compare
from evofeat.cli.commands.evaluate import evaluate
from evofeat.cli.commands.export import export
from evofeat.cli.commands.fit import fit
from evofeat.cli.commands.inspect import inspect
from evofeat.cli.commands.predict import predict
from evofeat.cli.commands.recalibrate import recalibrate
from evofeat.cli.commands.show import show
from evofeat.cli.commands.transform import transform
from evofeat.cli.options import INTERRUPTED, USERS_MISTAKE
from evofeat.cli.output import tell
from evofeat.errors import EvofeatError, EvofeatWarning

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (fit, predict, transform, evaluate, recalibrate, show, export, compare, inspect):
    app.command(short_help=(command.__doc__ or "").partition("\n")[0])(command)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"evofeat {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Evolve a few readable formulas and a small model from a table.

    Try: evofeat fit example:loans --special bureau_score=-9 --out demo
    """


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command, and exit."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _warnings_as_notes(), _flushed_output():
            app(arguments, prog_name="evofeat", obj=arguments)
    except EvofeatError as error:
        _fail(str(error))
    except MemoryError:
        _fail("There is not enough memory. Use fewer rows or columns, or a lower --jobs.")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        sys.exit(1)
    except OSError as error:
        _fail(f"Cannot use {error.filename or 'the output'}: {error.strerror or error}.")


def _fail(message: str) -> None:
    tell(f"Error: {message}")
    sys.exit(USERS_MISTAKE)


@contextmanager
def _flushed_output() -> Iterator[None]:
    """Meet a closed pipe or a full disk here, and not again when Python shuts down."""
    output = sys.stdout
    try:
        yield
    finally:
        try:
            output.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), output.fileno())
            raise


@contextmanager
def _warnings_as_notes() -> Iterator[None]:
    told: set[str] = set()
    show_other = warnings.showwarning

    def show_once(message: Warning | str, category: type[Warning], *where: Any) -> None:
        if not issubclass(category, EvofeatWarning):
            show_other(message, category, *where)
        elif str(message) not in told:
            told.add(str(message))
            tell(f"Note: {message}")

    with warnings.catch_warnings():
        warnings.simplefilter("always", EvofeatWarning)
        warnings.showwarning = show_once  # type: ignore[assignment]
        yield
