"""Which results a stage already has.

Each result has a key, and a receipt that lists its files with their digests. Receipts go to a journal as they arrive,
so a killed run resumes. When the stage ends they are published in `receipts.parquet`, and the other files that
padflow has written there are deleted.
"""

import json
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa

from padflow.core.errors import PadflowError
from padflow.core.files import holds
from padflow.core.project import FILE_PATTERNS, FILES, FOLDERS, METRICS, SPLITS, Project
from padflow.store.digests import Digests
from padflow.store.parquet import DamagedFileError, read_table, table_bytes
from padflow.store.written import WrittenFiles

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
        self._files = FILES.get(stage, ())
        self._index = f"{self._folders[0]}/receipts.parquet"
        self._journal = project.state_dir / "journal" / f"{stage}.jsonl"
        self._receipts = dict(self._load())
        self._intact: set[str] = set()
        self._kept: set[str] = set()
        self._lock = threading.Lock()
        self.to_retry: set[str] = set()

    def __contains__(self, key: str) -> bool:
        receipt = None if key in self._intact else self._receipts.get(key)
        if receipt and all(self._matches(path, digest) for path, digest in receipt.files.items()):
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
        """Write the stage's tables and receipts, then delete the files that it wrote before and no longer wants."""
        tables, written = self._with_index(tables), self.adopt_files()
        for path, content in tables.items():
            written.write(path, content)
        self.drop_journal()
        wanted = {*tables, *(path for key in self._kept for path in self._receipts[key].files)}
        written.delete([path for path in written if self.covers(path) and path not in wanted])
        for folder in self._folders:
            (self._project / folder).mkdir(parents=True, exist_ok=True)

    def drop_journal(self) -> None:
        self._journal.unlink(missing_ok=True)

    def covers(self, path: str) -> bool:
        """Whether a file at this path would be one of this stage's."""
        return path in self._files or (path.startswith(tuple(f"{f}/" for f in self._folders)) and "/../" not in path)

    def adopt_files(self) -> WrittenFiles:
        """Record the stage's files that were written elsewhere, such as those that `dvc pull` brought."""
        listed = {
            path: digest for r in self._receipts.values() for path, digest in r.files.items() if self.covers(path)
        }
        self._require_mounted({*self._folders, *(path.rpartition("/")[0] for path in listed)})
        written = WrittenFiles(self._project)
        # A name in reports/ is one that a user could have chosen too, so there the content has to match.
        unknown = {path: digest for path, digest in listed.items() if path not in written}
        written.add(p for p, digest in unknown.items() if p.startswith("store/") or self._matches(p, digest))
        written.add(path for path in self._tables() if path not in listed)
        return written

    def _tables(self) -> Iterator[str]:
        """The files with no receipt that are the stage's by their names alone."""
        if (self._project / self._index).exists():
            yield from self._files
            yield from (f"{self._folders[0]}/{n}" for n in FILE_PATTERNS[self._folders[0]] if "*" not in n)
        # These two come without the rest: the splits from the user, and the metrics from git.
        yield from (path for path in (SPLITS, METRICS) if path in self._files)

    def _matches(self, path: str, digest: str) -> bool:
        try:
            return self._digests.of(self._project / path) == digest
        except (FileNotFoundError, NotADirectoryError):
            return False

    def _require_mounted(self, folders: Iterable[str]) -> None:
        for folder in sorted({above for own in map(PurePosixPath, folders) for above in (own, *own.parents)}):
            if (link := self._project.root / folder).is_symlink() and not link.exists():
                raise PadflowError(f"{link} leads to {link.readlink()}, which is absent. Mount its disk.")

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
