"""Print what pyproject.toml requires to build, run and test ibfcc, one requirement a line."""

import tomllib
from pathlib import Path

settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())
extras = settings["project"]["optional-dependencies"]
for requirement in (
    *settings["build-system"]["requires"],
    *settings["project"]["dependencies"],
    *extras["cli"],
    *extras["dask"],
    *extras["test"],
):
    if not requirement.startswith("ibfcc"):
        print(requirement)
