"""The labels of files that were scored outside a project, for `padflow metrics`."""

import os
from collections.abc import Sequence
from pathlib import Path

from padflow.core.errors import PadflowError
from padflow.core.spelling import composed
from padflow.datasets.listing.names import LABEL_WORDS, word
from padflow.datasets.listing.plugin import Entry, load_dataset
from padflow.datasets.listing.table_files import DEFAULT_TABLES
from padflow.datasets.listing.tree import Tree
from padflow.settings.datasets import DatasetSettings

TABLE = DatasetSettings().table


def entries_of(paths: Sequence[str], labels: Path | None) -> list[Entry]:
    """From `labels`, which is a dataset's folder or its table. Without it, from the nearest videos.csv above the files.

    Where there is no table, the folders in each file's path give its label and its subject.
    """
    absolute = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100  a link keeps its own place
    if labels and not labels.exists():
        raise PadflowError(f"--labels {labels} does not exist.")
    folders = [labels] if labels else Path(os.path.commonpath([path.parent for path in absolute]), TABLE).parents
    found = (folder / name for folder in folders for name in DEFAULT_TABLES if (folder / name).is_file())
    table = labels if labels and labels.is_file() else next(found, None)
    return _from_table(absolute, table) if table else [_from_folders(path) for path in paths]


def _from_table(paths: Sequence[Path], table: Path) -> list[Entry]:
    """A file is matched by the end of its path, since it may have been scored from another folder."""
    entries = load_dataset(DatasetSettings(table=table.name)).entries(Tree("labels", table.parent))
    listed, found = {composed(entry.path): entry for entry in entries}, []
    for path in paths:
        ends = (composed("/".join(path.parts[start:])) for start in range(1, len(path.parts)))
        if (entry := next((listed[end] for end in ends if end in listed), None)) is None:
            raise PadflowError(f"{path} has a score but no row in {table}. Add one, or name another with --labels.")
        found.append(entry)
    return found


def _from_folders(path: str) -> Entry:
    folders = Path(path).parts[:-1]
    for place in reversed(range(len(folders))):
        if label := LABEL_WORDS.get(word(folders[place])):
            return Entry(path=path, label=label, subject="".join(folders[place + 1 : place + 2]))
    raise PadflowError(
        f"{path} has no label: no folder above it is called bona_fide or attack, and none has a {TABLE}. "
        "Name a table with the columns path, subject and label with --labels."
    )
