"""Fixtures for what a test needs from outside the repository."""

import os
import shutil
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


def _absent(reason):
    """A contributor may lack it; CI may not."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party clips, models and baselines that lies beside the checkout."""
    if not (SHARED / "data").is_dir():
        _absent("needs ../shared, which holds third-party clips and models")
    return SHARED


@pytest.fixture(scope="session")
def program():
    """`program("ffmpeg")` is that program's path."""
    return lambda name: shutil.which(name) or _absent(f"needs the program {name} on PATH")
