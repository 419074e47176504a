"""Prints pip constraints that hold each dependency, the extras' too, at its lower bound, for `make test-lowest`."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
requirements = list(project["dependencies"])
for extra, of_extra in project["optional-dependencies"].items():
    if extra != "dev":
        requirements += of_extra
for requirement in requirements:
    if ">=" in requirement:
        print(requirement.replace(">=", "=="))
