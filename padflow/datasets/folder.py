"""Your own videos: any tree with a `videos.csv` at its top, or else `<bona_fide|attack>/<subject>/.../<file>`."""

from dataclasses import dataclass

from padflow.datasets.listing.layout import entries_by_layout
from padflow.datasets.listing.names import composed
from padflow.datasets.listing.plugin import Entry
from padflow.datasets.listing.tree import Tree
from padflow.datasets.listing.videos_csv import entries_by_table
from padflow.settings.datasets import DatasetSettings


@dataclass(frozen=True)
class Folder:
    settings: DatasetSettings

    def entries(self, tree: Tree) -> list[Entry]:
        wanted = composed(self.settings.table).removeprefix("./").lower()
        tables = [path for path in tree.files if composed(path).lower() == wanted]
        if len(tables) > 1:
            raise tree.error(f"it has both {' and '.join(tables)}. Remove one.")
        if tables:
            return entries_by_table(tree, tables[0], self.settings)
        if self.settings.table != DatasetSettings().table:
            raise tree.error(f"there is no {tree.root / self.settings.table}. Correct datasets.{tree.name}.table.")
        return entries_by_layout(tree, self.settings)


def create(settings: DatasetSettings) -> Folder:
    return Folder(settings)
