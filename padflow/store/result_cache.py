"""Which results a stage already has.

Each result has a key, and an entry that lists its files with their digests. Entries go to a journal as they arrive, so
a killed run resumes. When the stage ends they are published in `receipts.parquet`, and the other files that padflow
has written in the stage's folders are deleted.
"""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa

from padflow.core.errors import PadflowError
from padflow.core.files import holds
from padflow.core.project import RECEIPTS, SPLITS, Out, Project
from padflow.store.digests import Digests
from padflow.store.parquet import DamagedFileError, read_table, table_bytes
from padflow.store.written import WrittenFiles

RECEIPT_SCHEMA = pa.schema(dict.fromkeys(["key", "facts", "files", "error"], pa.string()))
RETRY = {"retry": True}
"""the facts of a failure that may not happen again"""


@dataclass(frozen=True)
class Result:
    """What a job returns for one key."""

    facts: Mapping[str, Any] = field(default_factory=dict)
    """JSON values, usually the fields of a dataclass"""
    files: Sequence[str] = ()
    """paths relative to the project"""
    error: str = ""
    retry: bool = False
    """True for a failure that may not happen again, such as a killed worker: the next run tries once more"""


@dataclass(frozen=True)
class CacheEntry:
    facts: Mapping[str, Any]
    files: Mapping[str, str]
    """path relative to the project -> digest"""
    error: str

    @property
    def needs_retry(self) -> bool:
        return bool(self.error) and self.facts == RETRY


def read_entries(receipts: Path, keys: Collection[str] | None = None) -> Iterator[tuple[str, CacheEntry]]:
    """The published entries, or only those with these keys."""
    with suppress(DamagedFileError):
        for row in [row for row in read_table(receipts).to_pylist() if keys is None or row["key"] in keys]:
            yield row["key"], CacheEntry(json.loads(row["facts"]), json.loads(row["files"]), row["error"])


def entries_bytes(entries: Mapping[str, CacheEntry]) -> bytes:
    rows = [
        {"key": key, "facts": json.dumps(entry.facts), "files": json.dumps(entry.files), "error": entry.error}
        for key, entry in sorted(entries.items())
    ]
    return table_bytes(pa.Table.from_pylist(rows, RECEIPT_SCHEMA))


class ResultCache:
    """`key in cache` says whether a result is there and intact. `cache[key]` reads it, and keeps it from pruning."""

    def __init__(self, project: Project, stage: str, outs: Sequence[Out], digests: Digests, *, retry: bool) -> None:
        self._project, self._outs, self._digests, self._retry = project, outs, digests, retry
        self._folders = tuple(out.path for out in outs if out.patterns)
        self.receipts = f"{self._folders[0]}/{RECEIPTS}"
        self.journal = project.state_dir / "journal" / f"{stage}.jsonl"
        self._entries = dict(read_entries(project / self.receipts))
        for line in self.journal.read_bytes().splitlines() if self.journal.exists() else ():
            with suppress(ValueError):  # a line that a kill cut short
                key, entry = json.loads(line)
                self._entries[key] = CacheEntry(**entry)
        self._intact: set[str] = set()
        self._kept: set[str] = set()

    def __contains__(self, key: str) -> bool:
        entry = None if key in self._intact else self._entries.get(key)
        if entry and not (self._retry and entry.needs_retry) and all(map(self._matches, entry.files.items())):
            self._intact.add(key)
        return key in self._intact

    def __getitem__(self, key: str) -> CacheEntry:
        self._kept.add(key)
        return self._entries[key]

    @property
    def needs_retry(self) -> bool:
        return any(self._entries[key].needs_retry for key in self._kept)

    def keep(self, keys: Iterable[str]) -> None:
        """Keep these results from pruning without reading them."""
        self._kept.update(keys)

    def record(self, key: str, result: Result) -> None:
        files = {path: self._digests.of(self._project / path) for path in result.files}
        entry = CacheEntry(RETRY if result.retry else result.facts, files, result.error)
        # Through JSON, so that a stage sees the same values now as when it reads them back.
        line = json.dumps([key, asdict(entry)], sort_keys=True)
        self._entries[key] = CacheEntry(**json.loads(line)[1])
        self._intact.add(key)
        self.journal.parent.mkdir(parents=True, exist_ok=True)
        with self.journal.open("a") as journal:
            journal.write(f"\n{line}")  # the break comes first, to end a line that a kill cut short

    def is_published(self, tables: Mapping[str, bytes]) -> bool:
        """Whether `publish` would change nothing."""
        return (
            not self.journal.exists()
            and all((self._project / folder).is_dir() for folder in self._folders)
            and all(holds(self._project / path, content) for path, content in self._with_receipts(tables).items())
        )

    def publish(self, tables: Mapping[str, bytes]) -> None:
        """Write the stage's tables and receipts, then delete the files that it wrote before and no longer wants."""
        tables, written = self._with_receipts(tables), self.adopt_files()
        for path, content in tables.items():
            written.write(path, content)
        wanted = {*tables, *(path for key in self._kept for path in self._entries[key].files)}
        written.delete([path for path in written if self.covers(path) and path not in wanted])
        for folder in self._folders:
            (self._project / folder).mkdir(parents=True, exist_ok=True)
        self.journal.unlink(missing_ok=True)

    def covers(self, path: str) -> bool:
        """Whether a file at this path would be one of this stage's."""
        return "/../" not in path and any(path == out.path or path.startswith(f"{out.path}/") for out in self._outs)

    def adopt_files(self) -> WrittenFiles:
        """Record the stage's files that were written elsewhere, such as those that `dvc pull` brought."""
        listed = {path: d for entry in self._entries.values() for path, d in entry.files.items() if self.covers(path)}
        self._require_mounted({*self._folders, *(path.rpartition("/")[0] for path in listed)})
        written = WrittenFiles(self._project)
        # A name in reports/ is one that a user could have chosen too, so there the content has to match.
        unknown = ((path, digest) for path, digest in listed.items() if path not in written)
        written.add(file[0] for file in unknown if file[0].startswith("store/") or self._matches(file))
        written.add(path for path in self._tables() if path not in listed)
        return written

    def _tables(self) -> Iterator[str]:
        """The stage's files that no entry lists, and that are recognised by name."""
        if is_published := (self._project / self.receipts).exists():
            yield from (f"{self._folders[0]}/{name}" for name in self._outs[0].patterns if not {"*", "?"} & {*name})
        lock = self._project / "dvc.lock"
        for out in (out for out in self._outs if not out.patterns):
            if out.kept_by == "git" and lock.exists():  # a clone has it before the stage has ever run there
                yield from [out.path] if f"path: {out.path}\n" in lock.read_text("utf-8") else []
            elif is_published or out.path == SPLITS:  # the user may bring the splits from another project
                yield out.path

    def _matches(self, file: tuple[str, str]) -> bool:
        try:
            return self._digests.of(f"{self._project.root}/{file[0]}") == file[1]
        except (FileNotFoundError, NotADirectoryError):
            return False

    def _require_mounted(self, folders: Iterable[str]) -> None:
        for folder in sorted({above for own in map(PurePosixPath, folders) for above in (own, *own.parents)}):
            if (link := self._project.root / folder).is_symlink() and not link.exists():
                raise PadflowError(f"{link} leads to {link.readlink()}, which is absent. Mount its disk.")

    def _with_receipts(self, tables: Mapping[str, bytes]) -> dict[str, bytes]:
        return {self.receipts: entries_bytes({key: self._entries[key] for key in self._kept}), **tables}
