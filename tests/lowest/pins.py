"""Prints a pip constraint for each dependency, at the lowest version that is declared."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))
for requirement in project["project"]["dependencies"]:
    if ">=" not in requirement:
        raise SystemExit(f"{requirement} has no lower bound.")
    print(requirement.replace(">=", "=="))
