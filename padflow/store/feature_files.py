"""The Parquet files of a feature: one for each video, or one for a group of stills with a row group for each.

A column of kind `image` is stored as raw RGB bytes, beside `<column>_height` and `<column>_width`.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from padflow.core.records import Image
from padflow.store.parquet import opened, stamped

IMAGE = "image"
PIXELS = "pixels"
ROWS_PER_GROUP = 256  # bounds a writer's memory, however long the video


class FeatureFile(NamedTuple):
    """Where the rows of one video's feature are."""

    path: Path
    digest: str = ""
    """the digest of those rows"""
    row_group: int | None = None
    """None if the whole file is this video's"""

    def table(self, columns: Sequence[str] | None = None) -> pa.Table:
        with opened(self.path) as file:
            return file.read_row_groups(self._row_groups(file), columns, use_threads=False)

    def stream_images(self) -> Iterator[Image]:
        """Its pictures, read-only, in memory that does not grow with the video."""
        columns = [PIXELS, f"{PIXELS}_height", f"{PIXELS}_width"]
        with opened(self.path) as file:
            for batch in file.iter_batches(ROWS_PER_GROUP, self._row_groups(file), columns, use_threads=False):
                for pixels, height, width in zip(batch[0], batch[1].to_pylist(), batch[2].to_pylist(), strict=True):
                    yield np.frombuffer(pixels.as_buffer(), np.uint8).reshape(height, width, 3)

    def images(self) -> Image:
        return stacked(self.stream_images())

    def _row_groups(self, file: pq.ParquetFile) -> list[int]:
        return list(range(file.num_row_groups)) if self.row_group is None else [self.row_group]


def stacked(images: Iterable[Image]) -> Image:
    """uint8 (N, height, width, 3). With none, the size is (0, 0, 0, 3)."""
    return np.stack(own) if (own := list(images)) else np.empty((0, 0, 0, 3), np.uint8)


class RowWriter:
    def __init__(self, writer: pq.ParquetWriter, images: list[str], *, grouped: bool) -> None:
        self._writer, self._images, self._grouped = writer, images, grouped
        self._rows: list[dict[str, Any]] = []
        self._count = 0
        self.counts: list[int] = []
        """the rows of each video that has ended"""
        self.digests: list[str] = []
        """in a group's file, the digest of each still's rows, so that its results survive a change to the others"""

    def append(self, row: Mapping[str, Any]) -> None:
        flat = dict(row)
        for name in self._images:
            flat[f"{name}_height"], flat[f"{name}_width"], _ = row[name].shape
            flat[name] = row[name].tobytes()
        self._rows.append(flat)
        self._count += 1
        if len(self._rows) == ROWS_PER_GROUP and not self._grouped:
            self._write()

    def end_video(self) -> None:
        if self._grouped:
            self.digests.append(hashlib.sha256(self._write().serialize()).hexdigest())
        elif self._rows:
            self._write()
        self.counts.append(self._count)
        self._count = 0

    def _write(self) -> pa.RecordBatch:
        self._writer.write_batch(batch := pa.RecordBatch.from_pylist(self._rows, self._writer.schema))
        self._rows.clear()
        return batch


@contextmanager
def row_writer(path: Path, columns: Mapping[str, str], *, grouped: bool = False) -> Iterator[RowWriter]:
    """`columns` maps each name to `image` or to an Arrow type name. Call `end_video` after each video's rows."""
    images = [name for name, kind in columns.items() if kind == IMAGE]
    types = {name: "binary" if name in images else kind for name, kind in columns.items()}
    types |= {f"{name}_{side}": "int32" for name in images for side in ("height", "width")}
    schema = stamped(pa.schema({name: pa.type_for_alias(kind) for name, kind in types.items()}))
    path.parent.mkdir(parents=True, exist_ok=True)
    with pq.ParquetWriter(
        path, schema, compression="zstd", use_dictionary=False, write_statistics=False, write_page_checksum=True
    ) as writer:
        yield RowWriter(writer, images, grouped=grouped)
