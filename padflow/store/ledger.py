"""Which results a stage already has.

Each result has a key, and a receipt that lists its files with their digests. Receipts go to a journal as they arrive,
so a killed run resumes. When the stage ends they are published in `receipts.parquet`, and the rest is pruned.
"""

import json
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from padflow.core.files import holds, write_if_changed
from padflow.core.project import FOLDERS, Project
from padflow.store.digests import Digests
from padflow.store.parquet import DamagedFileError, read_table, table_bytes

RECEIPT_SCHEMA = pa.schema(dict.fromkeys(["key", "facts", "files", "error"], pa.string()))


@dataclass(frozen=True)
class Result:
    """What a job returns for one key."""

    facts: Mapping[str, Any] = field(default_factory=dict)
    """JSON values, usually the fields of a dataclass"""
    files: Sequence[str] = ()
    """paths relative to the project"""
    error: str = ""
    final: bool = True
    """False for a failure that may not happen again, such as a killed worker: the next run tries once more"""


@dataclass(frozen=True)
class Receipt:
    facts: Mapping[str, Any]
    files: Mapping[str, str]
    """path relative to the project -> digest"""
    error: str


class Ledger:
    """`key in ledger` says whether a result is there and intact. `ledger[key]` reads it, and keeps it from pruning."""

    def __init__(self, project: Project, stage: str, digests: Digests) -> None:
        self._project, self._digests, self._folders = project, digests, FOLDERS[stage]
        self._index = f"{self._folders[0]}/receipts.parquet"
        self._journal = project.scratch / "journal" / f"{stage}.jsonl"
        self._receipts = dict(self._load())
        self._intact: set[str] = set()
        self._kept: set[str] = set()
        self._lock = threading.Lock()
        self.to_retry: set[str] = set()

    def __contains__(self, key: str) -> bool:
        if key not in self._intact and (receipt := self._receipts.get(key)):
            with suppress(FileNotFoundError):
                if all(self._digests.of(self._project / path) == digest for path, digest in receipt.files.items()):
                    self._intact.add(key)
        return key in self._intact

    def __getitem__(self, key: str) -> Receipt:
        self._kept.add(key)
        return self._receipts[key]

    def keep(self, keys: Iterable[str]) -> None:
        """Keep these results from pruning without reading them."""
        self._kept.update(keys)

    def record(self, key: str, result: Result) -> None:
        files = {path: self._digests.of(self._project / path) for path in result.files}
        # Through JSON, so that a stage sees the same values now as when it reads them back.
        line = json.dumps([key, asdict(Receipt(result.facts, files, result.error))], sort_keys=True)
        with self._lock:
            self._receipts[key] = Receipt(**json.loads(line)[1])
            self._intact.add(key)
            if not result.final:
                self.to_retry.add(key)
                return
            self._journal.parent.mkdir(parents=True, exist_ok=True)
            with self._journal.open("a") as journal:
                journal.write(f"\n{line}")  # the break comes first, to end a line that a kill cut short

    def is_published(self, tables: Mapping[str, bytes]) -> bool:
        """Whether `publish` would leave every table as it is."""
        return all(holds(self._project / path, content) for path, content in self._with_index(tables).items())

    def publish(self, tables: Mapping[str, bytes]) -> None:
        """Write the stage's tables and receipts, then delete what else is in its folders."""
        tables = self._with_index(tables)
        for path, content in tables.items():
            write_if_changed(self._project / path, content)
        self._journal.unlink(missing_ok=True)
        listed = {*tables, *(path for key in self._kept for path in self._receipts[key].files)}
        keep = {self._project / path for path in listed}
        for folder in self._folders:
            (self._project / folder).mkdir(parents=True, exist_ok=True)
            _prune(self._project / folder, keep)

    def _with_index(self, tables: Mapping[str, bytes]) -> dict[str, bytes]:
        rows = [
            {"key": key, "facts": json.dumps(r.facts), "files": json.dumps(r.files), "error": r.error}
            for key in sorted(self._kept - self.to_retry)
            for r in [self._receipts[key]]
        ]
        return {self._index: table_bytes(pa.Table.from_pylist(rows, RECEIPT_SCHEMA)), **tables}

    def _load(self) -> Iterator[tuple[str, Receipt]]:
        with suppress(DamagedFileError):
            for row in read_table(self._project / self._index).to_pylist():
                yield row["key"], Receipt(json.loads(row["facts"]), json.loads(row["files"]), row["error"])
        for line in self._journal.read_bytes().splitlines() if self._journal.exists() else ():
            with suppress(ValueError):
                key, receipt = json.loads(line)
                yield key, Receipt(**receipt)


def _prune(folder: Path, keep: set[Path]) -> None:
    for child in folder.iterdir():
        if child in keep:
            continue
        if child.is_dir() and not child.is_symlink():
            _prune(child, keep)
            if not any(child.iterdir()):
                child.rmdir()
        else:
            child.unlink(missing_ok=True)
