"""Which file is a folder dataset's table. A table that would be ignored stops the run, since it may give the splits."""

import re
from contextlib import suppress

from padflow.core.errors import PadflowError
from padflow.core.spelling import composed
from padflow.datasets.listing.tree import Tree
from padflow.datasets.listing.videos_csv import COLUMNS, read_table
from padflow.settings.datasets import DatasetSettings

DEFAULT_TABLES = (DatasetSettings().table, "videos.xlsx")
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", "videos.txt")
_NAMED_VIDEOS = re.compile(r"videos(\.(csv|tsv|xlsx|xlsm|xls|ods|numbers))+(\.txt)?", re.IGNORECASE)


def find_table(tree: Tree, settings: DatasetSettings) -> str | None:
    """None if the folders give the labels and subjects."""
    if settings.table != DEFAULT_TABLES[0]:
        if table := _named(tree, settings.table):
            return table
        raise tree.error(f"there is no {tree.root / settings.table}. Correct datasets.{tree.name}.table.")
    if table := next(filter(None, (_named(tree, name) for name in DEFAULT_TABLES)), None):
        for other in (other for other in tables_named_videos(tree) if other != table):
            if _main_columns(tree, other, settings) != _main_columns(tree, table, settings):
                raise tree.error(f"it has both {table} and {other}, and they differ. Remove the one that is not meant.")
        return table
    _require_none_ignored(tree, settings)
    return None


def tables_named_videos(tree: Tree) -> list[str]:
    """At the dataset's top. Windows hides suffixes, so one is easily saved as `videos.csv.csv`."""
    return [path for path in tree.files if "/" not in path and _NAMED_VIDEOS.fullmatch(path)]


def _named(tree: Tree, name: str) -> str | None:
    wanted = composed(name).removeprefix("./").lower()
    tables = [path for path in tree.files if path not in tree.media and composed(path).lower() == wanted]
    if len(tables) > 1:
        raise tree.error(f"it has both {' and '.join(tables)}. Remove one.")
    return next(iter(tables), None)


def _require_none_ignored(tree: Tree, settings: DatasetSettings) -> None:
    key = f"datasets.{tree.name}"
    for path in (path for path in tree.files if path not in tree.media):
        by_name = _NAMED_VIDEOS.fullmatch(path.rpartition("/")[2])
        could_be = by_name or ("/" not in path and path.lower().endswith(_TABLE_SUFFIXES))
        columns = _main_columns(tree, path, settings) if could_be else {}
        if not by_name and not columns.keys() & {"subject", "split"}:
            continue
        options, condition = f"--set {key}.table={path}", ""
        if columns and "label" not in columns and not settings.default_label:
            options += f" --set {key}.default_label=bona_fide"
            condition = " It has no labels, so that holds only if all the videos are bona fide."
        raise tree.error(
            f"{path} looks like its table of videos, but would be ignored under that name. To use it, add `{options}` "
            f"to `padflow init`, or set the same in params.yaml.{condition} Or save it at the top of {tree.root} as "
            f"{' or '.join(DEFAULT_TABLES)}. If it is not meant, move it elsewhere."
        )


def _main_columns(tree: Tree, table: str, settings: DatasetSettings) -> dict[str, list[str]]:
    """Empty for a file that is no table of videos."""
    with suppress(PadflowError):
        return {name: cells for name, cells in read_table(tree, table, settings).columns.items() if name in COLUMNS}
    return {}
