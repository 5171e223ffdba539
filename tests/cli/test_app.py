import os
import re
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

import evofeat
from evofeat.cli import app
from tests.cli.program import run

COMMANDS = ["fit", "predict", "transform", "evaluate", "show", "export", "compare", "inspect"]


def test_help_imports_nothing_heavy():
    code = (
        "import sys, contextlib; from evofeat.cli.app import main\n"
        f"for command in {[[], *([name] for name in COMMANDS)]}:\n"
        "    with contextlib.suppress(SystemExit): main([*command, '--help'])\n"
        "print({'numba', 'sklearn', 'pandas', 'numpy'} & sys.modules.keys(), file=sys.stderr)"
    )
    ending = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert ending.stderr == "set()\n"
    assert ending.stdout.count("Usage: evofeat") == 1 + len(COMMANDS)


def test_version():
    assert run("--version").out == f"evofeat {evofeat.__version__}\n"


def test_a_mistake_is_one_message_that_cannot_steer_the_terminal(tmp_path):
    message = run("show", tmp_path / "no\x1b[2Jmodel.json").error
    assert "Cannot read the model file" in message
    assert "\x1b" not in message
    assert message.count("\n") == 1


def test_the_folder_of_a_fit_in_place_of_its_model_gets_the_models_path(tmp_path):
    (tmp_path / "model.json").touch()
    assert str(tmp_path / "model.json") in run("show", tmp_path).error


def test_a_warning_is_told_once_as_a_note(monkeypatch):
    def command(*_, **__):
        for _ in range(3):
            warnings.warn("Mind the gap.", evofeat.EvofeatWarning, stacklevel=1)
        sys.exit(0)

    monkeypatch.setattr(app, "app", command)
    assert run().err == "Note: Mind the gap.\n"


def ending_with_output(stream):
    command = [sys.executable, "-m", "evofeat", "--version"]
    return subprocess.run(command, stdout=stream, stderr=subprocess.PIPE, text=True)


def test_a_closed_pipe_ends_the_program_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as stream:
        ending = ending_with_output(stream)
    assert (ending.returncode, ending.stderr) == (1, "")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_behind_the_output_is_one_message():
    with Path("/dev/full").open("w") as stream:
        ending = ending_with_output(stream)
    assert ending.returncode == 2
    assert ending.stderr == "Error: Cannot use the output: No space left on device.\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_the_reference_names_every_option(command):
    page = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text(encoding="utf-8")
    opening, *sections = page.split("\n## ")
    (section,) = (text for text in sections if command in text.partition("\n")[0].split())
    options = set(re.findall(r"--[a-z-]+", run(command, "--help").out)) - {"--help"}
    assert options <= set(re.findall(r"--[a-z-]+", opening + section))
