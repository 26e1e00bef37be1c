"""Your own videos: any tree with a table of videos at its top, or else folders named by label and subject."""

from dataclasses import dataclass

from padflow.datasets.listing.layout import entries_by_layout
from padflow.datasets.listing.plugin import Entry
from padflow.datasets.listing.table_files import find_table
from padflow.datasets.listing.tree import Tree
from padflow.datasets.listing.videos_csv import entries_by_table
from padflow.settings.datasets import DatasetSettings


@dataclass(frozen=True)
class Folder:
    settings: DatasetSettings

    def entries(self, tree: Tree) -> list[Entry]:
        table = find_table(tree, self.settings)
        return entries_by_table(tree, table, self.settings) if table else entries_by_layout(tree, self.settings)


def create(settings: DatasetSettings) -> Folder:
    return Folder(settings)
