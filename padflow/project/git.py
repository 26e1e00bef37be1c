"""Calls into git, and finding the repositories that a project lies in."""

import subprocess
from pathlib import Path

from padflow.core.errors import PadflowError


def git(folder: Path, *arguments: str, text_in: str = "") -> str:
    done = _call(folder, *arguments, text_in=text_in)
    if done.returncode:
        raise PadflowError(f"git failed in {folder}: {done.stderr.strip()}")
    return done.stdout


def git_root(folder: Path) -> Path | None:
    """The top of the work tree that has this folder. One that ignores the folder does not count."""
    root = next((above for above in (folder, *folder.parents) if (above / ".git").exists()), None)
    if root is None or root == folder:
        return root
    is_ignored = any(_call(folder, "check-ignore", "--quiet", name).returncode != 1 for name in (".", "dvc.yaml"))
    return None if is_ignored else root


def dvc_root(folder: Path) -> Path | None:
    """The top of the DVC repository that has this folder, which may be a subfolder of git's or have no git at all."""
    top = git_root(folder)
    for above in (folder, *folder.parents):
        if (above / ".git").exists() and top is None:
            return None
        if (above / ".dvc").is_dir():
            return above
        if above == top:
            return None
    return None


def _call(folder: Path, *arguments: str, text_in: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["git", *arguments], cwd=folder, input=text_in, capture_output=True, encoding="utf-8", errors="replace"
    )
