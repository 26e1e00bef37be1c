"""Putting a bundle's files in place, without harm to anything else."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from padflow.core.errors import PadflowError
from padflow.core.files import atomic, remove_file
from padflow.core.keys import is_hidden
from padflow.live import bundle


@contextmanager
def replacing_bundle(destination: Path) -> Iterator[Path]:
    """Yield an empty folder, whose files then move to `destination`: a new or empty folder, or an earlier bundle.

    `destination` is left unchanged if the block raises.
    """
    earlier, destination = _earlier_bundle(destination), destination.resolve()
    destination.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".draft-", dir=destination if destination.exists() else destination.parent) as name:
        yield (draft := Path(name))
        destination.mkdir(exist_ok=True)
        parts = _files_in(draft)
        for part in earlier - parts:
            remove_file(destination / part)
        # The manifest comes last, and its digests refuse a bundle that is half replaced.
        for part in sorted(parts, key=lambda part: part == bundle.MANIFEST):
            with atomic(destination / part) as moved:
                (draft / part).rename(moved)
    for folder in sorted({above for part in earlier for above in PurePosixPath(part).parents[:-1]}, reverse=True):
        with suppress(OSError):  # it is still in use, or holds a hidden file
            (destination / folder).rmdir()


def write_manifest(folder: Path, manifest: bundle.Manifest) -> None:
    (folder / bundle.MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")


def _earlier_bundle(destination: Path) -> set[str]:
    """The files that the new bundle replaces. Anything else in the folder is refused."""
    if not os.path.lexists(destination):
        return set()
    present = _files_in(destination)
    own = {bundle.MANIFEST, bundle.CARD, *bundle.COREML_FILES} if bundle.is_bundle(destination) else set()
    if not destination.is_dir() or present - own - set(bundle.read_manifest(destination).sha256 if own else ()):
        raise PadflowError(f"{destination} holds something other than a bundle. Name a new or an empty folder.")
    return present


def _files_in(folder: Path) -> set[str]:
    """The relative paths of the files and links below `folder`, except hidden ones."""
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path.as_posix() for path in paths if not any(map(is_hidden, path.parts))}
