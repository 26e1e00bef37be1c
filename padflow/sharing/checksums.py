"""A package's `SHA256SUMS`, in the format that `sha256sum -c` reads."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath

from padflow.core.errors import PadflowError
from padflow.core.keys import digest_of, is_hidden

CHECKSUMS = "SHA256SUMS"
_LINE = re.compile(r"([0-9a-f]{64})  (.+)")


def digests_in(package: Path) -> dict[str, str]:
    return {name: digest_of(package / name) for name in _files(package)}


def write_checksums(package: Path, digests: Mapping[str, str]) -> None:
    (package / CHECKSUMS).write_text("".join(f"{digest}  {name}\n" for name, digest in sorted(digests.items())))


def read_checksums(package: Path) -> dict[str, str]:
    if not (package / CHECKSUMS).is_file():
        raise PadflowError(f"{package} is not a padflow package: {CHECKSUMS} is missing.")
    listed = {}
    for number, line in enumerate((package / CHECKSUMS).read_text(errors="replace").splitlines(), 1):
        match = _LINE.fullmatch(line)
        if not match or not stays_inside(match[2]):
            raise PadflowError(f"{CHECKSUMS} line {number} is not a digest and a path inside the package.")
        listed[match[2]] = match[1]
    return listed


def stays_inside(name: str) -> bool:
    path = PurePosixPath(name)
    return not path.is_absolute() and ".." not in path.parts and "\\" not in name


def verify(package: Path) -> list[str]:
    """What is wrong with a package, a line per file. Nothing outside it is read, and nothing is written."""
    listed, present, root = read_checksums(package), set(_files(package)), package.resolve()
    problems = []
    for name in sorted({*listed, *present}):
        if name not in listed:
            problems.append(f"not part of the package: {name}")
        elif not (package / name).resolve().is_relative_to(root):
            problems.append(f"a link that leaves the package: {name}")
        elif not (package / name).is_file():
            problems.append(f"missing: {name}")
        elif digest_of(package / name) != listed[name]:
            problems.append(f"changed: {name}")
    return problems


def _files(package: Path) -> Iterator[str]:
    """Without what git, DVC and file browsers add."""
    for folder, folders, files in os.walk(package):
        folders[:] = [name for name in folders if not is_hidden(name)]
        for name in files:
            relative = Path(folder, name).relative_to(package).as_posix()
            if not is_hidden(name) and not name.endswith(".dvc") and relative != CHECKSUMS:
                yield relative
