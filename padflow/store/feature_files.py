"""One Parquet file per video and feature.

A column of kind `image` is stored as raw RGB bytes, beside `<column>_height` and `<column>_width`.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from padflow.core.records import Image
from padflow.store.parquet import opened, stamped

IMAGE = "image"
PIXELS = "pixels"
ROWS_PER_GROUP = 256  # bounds a writer's memory, however long the video


class RowWriter:
    def __init__(self, writer: pq.ParquetWriter, images: list[str]) -> None:
        self._writer, self._images = writer, images
        self._rows: list[dict[str, Any]] = []
        self.count = 0

    def append(self, row: Mapping[str, Any]) -> None:
        flat = dict(row)
        for name in self._images:
            flat[f"{name}_height"], flat[f"{name}_width"], _ = row[name].shape
            flat[name] = row[name].tobytes()
        self._rows.append(flat)
        self.count += 1
        if len(self._rows) == ROWS_PER_GROUP:
            self.flush()

    def flush(self) -> None:
        if self._rows:
            self._writer.write_table(pa.Table.from_pylist(self._rows, self._writer.schema))
            self._rows.clear()


@contextmanager
def row_writer(path: Path, columns: Mapping[str, str]) -> Iterator[RowWriter]:
    """`columns` maps each name to `image` or to an Arrow type name. The file is complete when the block ends."""
    images = [name for name, kind in columns.items() if kind == IMAGE]
    types = {name: "binary" if name in images else kind for name, kind in columns.items()}
    types |= {f"{name}_{side}": "int32" for name in images for side in ("height", "width")}
    schema = stamped(pa.schema({name: pa.type_for_alias(kind) for name, kind in types.items()}))
    path.parent.mkdir(parents=True, exist_ok=True)
    with pq.ParquetWriter(
        path, schema, compression="zstd", use_dictionary=False, write_statistics=False, write_page_checksum=True
    ) as writer:
        rows = RowWriter(writer, images)
        yield rows
        rows.flush()


def stream_images(path: Path) -> Iterator[Image]:
    """A feature file's pictures, read-only, in memory that does not grow with the video."""
    columns = [PIXELS, f"{PIXELS}_height", f"{PIXELS}_width"]
    with opened(path) as file:
        for batch in file.iter_batches(ROWS_PER_GROUP, columns=columns, use_threads=False):
            for pixels, height, width in zip(batch[0], batch[1].to_pylist(), batch[2].to_pylist(), strict=True):
                yield np.frombuffer(pixels.as_buffer(), np.uint8).reshape(height, width, 3)


def read_images(path: Path) -> Image:
    """All of them as uint8 (N, height, width, 3). With no rows, the size is (0, 0, 0, 3)."""
    images = list(stream_images(path))
    return np.stack(images) if images else np.empty((0, 0, 0, 3), np.uint8)
