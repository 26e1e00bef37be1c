"""Parquet files that carry the store's format version."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from padflow.core.errors import PadflowError
from padflow.core.versions import STORE_FORMAT

FORMAT_KEY = b"padflow_format"


class DamagedFileError(PadflowError):
    """A store file is missing or unreadable. The stage that owns it can rebuild it."""


def stamped(schema: pa.Schema, metadata: Mapping[bytes, bytes] | None = None) -> pa.Schema:
    return schema.with_metadata({FORMAT_KEY: str(STORE_FORMAT).encode(), **(metadata or {})})


def table_bytes(table: Any, metadata: Mapping[bytes, bytes] | None = None) -> bytes:
    """An Arrow table or a DataFrame as the content of a Parquet file. Equal tables give equal bytes."""
    if not isinstance(table, pa.Table):
        table = pa.Table.from_pandas(table, preserve_index=False)
    sink = pa.BufferOutputStream()
    table = table.combine_chunks().cast(stamped(table.schema, metadata))
    pq.write_table(table, sink, compression="zstd", write_page_checksum=True)
    return sink.getvalue().to_pybytes()


def read_table(path: Path, columns: Sequence[str] | None = None) -> pa.Table:
    with opened(path) as file:
        return file.read(columns, use_threads=False)


@contextmanager
def opened(path: Path) -> Iterator[pq.ParquetFile]:
    """A store file whose version is checked now, and whose pages are checked as they are read."""
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            version = int((file.schema_arrow.metadata or {}).get(FORMAT_KEY, STORE_FORMAT))
            if version > STORE_FORMAT:
                raise PadflowError(
                    f"{path} is in store format {version}, and this padflow reads up to {STORE_FORMAT}. "
                    "Upgrade padflow."
                )
            yield file
    except (OSError, ValueError, pa.ArrowException) as error:
        problem = f"damaged ({error})" if path.exists() else "missing"
        raise DamagedFileError(
            f"{path} is {problem}. Build it with `padflow run`, or fetch it with `dvc pull`."
        ) from None
