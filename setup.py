"""Lists the packages. pyproject.toml cannot both search for them and map flows/ and tasks/ under padflow."""

from setuptools import find_packages, setup

setup(packages=[*find_packages(include=["padflow", "padflow.*"]), "padflow.flows", "padflow.tasks"])
