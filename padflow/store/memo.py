"""A cache of small values computed from features, so that adding a video does not reread the others' features.

They are thumbnails and measurements of faces, so they stay on this machine, outside the store and its versions.
"""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from padflow.core.files import write_if_changed
from padflow.core.keys import key_of
from padflow.core.project import Project
from padflow.core.versions import ALGORITHMS
from padflow.store.parquet import DamagedFileError, read_table, table_bytes

FOLDER = "memos"
SCHEMA = pa.schema({"key": pa.string(), "value": pa.large_binary()})


class Memo:
    """A key is any JSON value. It must cover every input of its value; `ALGORITHMS` covers padflow's code."""

    def __init__(self, earlier: dict[str, bytes]) -> None:
        self._earlier, self._version = earlier, key_of(ALGORITHMS)
        self.used: dict[str, bytes] = {}

    def get(self, key: object, compute: Callable[[], bytes]) -> bytes:
        return self._get_many([key], lambda _: [compute()])[0]

    def rows(self, keys: Sequence[object], compute: Callable[[list[int]], Iterable[ArrayLike]]) -> NDArray[np.float64]:
        """A row of numbers for each key. `compute` gets the indices of the missing keys, if there are any."""
        values = self._get_many(keys, lambda missing: (np.asarray(row, float).tobytes() for row in compute(missing)))
        return np.array([np.frombuffer(value) for value in values])

    def _get_many(self, keys: Sequence[object], compute: Callable[[list[int]], Iterable[bytes]]) -> list[bytes]:
        names = [key_of(self._version, key) for key in keys]
        self.used |= {name: self._earlier[name] for name in names if name in self._earlier}
        if missing := {name: place for place, name in enumerate(names) if name not in self.used}:
            self.used |= zip(missing, compute(list(missing.values())), strict=True)
        return [self.used[name] for name in names]


@contextmanager
def open_memo(project: Project, name: str) -> Iterator[Memo]:
    """At the end of the block, the file holds only the values that were asked for in it."""
    path, earlier = project.state_dir / FOLDER / f"{name}.parquet", {}
    with suppress(DamagedFileError):
        earlier = dict(zip(*read_table(path).to_pydict().values(), strict=True))
    yield (memo := Memo(earlier))
    write_if_changed(path, table_bytes(pa.table([list(memo.used), list(memo.used.values())], schema=SCHEMA)))


def remove_memos(project: Project) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(project.state_dir / FOLDER)
