"""Where raw videos come from. Each module here is a plug-in with `create(settings.datasets[name]) -> Dataset`."""

from padflow.datasets.listing.catalogue import Listing, list_folder, list_videos, read_boxes, recognise
from padflow.datasets.listing.plugin import Dataset, Entry
from padflow.datasets.listing.tree import Tree

__all__ = ["Dataset", "Entry", "Listing", "Tree", "list_folder", "list_videos", "read_boxes", "recognise"]
