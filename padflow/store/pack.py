"""Shuffled reading of features, which Parquet cannot do fast: an uncompressed copy on disk, mapped into memory."""

import mmap
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

Layout = list[tuple[int, tuple[int, ...], str]]
"""For each array: its offset in the file, its shape and its type."""


class Pack:
    """`pack.arrays[i]` is read from disk as it is used, so a pack may be larger than memory.

    Its file has no name. The system frees it with the last array, even after a kill, so no copy of a face stays behind.
    """

    def __init__(self, file: IO[bytes], layout: Layout) -> None:
        self.file, self.layout = file, layout
        is_empty = not any(shape[0] for _, shape, _ in layout)
        data = b"" if is_empty else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self.arrays: list[NDArray[Any]] = [np.ndarray(shape, kind, data, offset) for offset, shape, kind in layout]

    def __del__(self) -> None:
        self.file.close()


def pack(groups: Iterable[Iterable[NDArray[Any]]], scratch: Path) -> Pack:
    """Stack each group's rows, which have one shape, into an array."""
    scratch.mkdir(parents=True, exist_ok=True)
    file = tempfile.TemporaryFile(dir=scratch, buffering=1 << 20)  # noqa: SIM115 (the pack closes it)
    layout: Layout = []
    try:
        for rows in groups:
            offset, count, shape, kind = file.tell(), 0, (), "uint8"
            for row in rows:
                if count and row.shape != shape:
                    raise ValueError(f"the pictures of one video differ in size: {shape} and {row.shape}")
                file.write(np.ascontiguousarray(row).data)
                count, shape, kind = count + 1, row.shape, row.dtype.str
            layout.append((offset, (count, *shape), kind))
        file.flush()
    except BaseException:
        file.close()
        raise
    return Pack(file, layout)
