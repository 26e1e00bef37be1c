"""The database of padflow's own Prefect server. Each project has one, so that `forget` can reach it."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

from padflow.core.environment import spare_folder
from padflow.core.files import atomic, remove_file
from padflow.core.project import Project
from padflow.project.locking import supports_locks

DATABASE = "prefect.db"
CREATED = "created"
"""A file that marks the database as complete. Prefect cannot open a database whose creation was interrupted."""
HISTORY_TABLES = ("flow_run", "task_run", "log", "artifact", "event")


@contextmanager
def prefect_home(project: Project) -> Iterator[Path]:
    """A folder for each version of Prefect, since Prefect refuses a database that a later version has migrated.

    SQLite needs locks. Where the project's file system has none, the history lasts only as long as the server.
    """
    home = project.state_dir / "prefect" / version("prefect")
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not supports_locks(home):
        with tempfile.TemporaryDirectory(prefix="padflow-", ignore_cleanup_errors=True) as folder:
            yield _prepared(Path(folder))
        return
    yield _prepared(home)


def mark_created(home: Path) -> None:
    """Call this after the server has started and before any flow runs: a new database is saved as the empty one."""
    if not (home / CREATED).exists():
        with (
            suppress(OSError, sqlite3.Error),
            atomic(_empty_database()) as draft,
            closing(sqlite3.connect(home / DATABASE)) as new,
            closing(sqlite3.connect(draft)) as copy,
        ):
            new.backup(copy)
        (home / CREATED).touch()


def _prepared(home: Path) -> Path:
    if not (home / CREATED).exists():
        for suffix in ("", "-wal", "-shm"):
            remove_file(home / f"{DATABASE}{suffix}")
        with suppress(OSError), atomic(home / DATABASE) as draft:
            shutil.copyfile(_empty_database(), draft)
    return home


def _empty_database() -> Path:
    """New projects start from a copy of it, since Prefect takes five seconds to create one."""
    return spare_folder(f"prefect-{version('prefect')}-empty.db")


def clear_history(project: Project) -> None:
    """Empty the tables of runs, logs and events, and leave no trace in the file. A schedule may have it open."""
    for path in project.state_dir.glob(f"prefect/*/{DATABASE}"):
        for undelivered in path.parent.glob("dlq/*/*"):  # events that the server could not record
            remove_file(undelivered)
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as database:
            for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                if table.startswith(HISTORY_TABLES):
                    database.execute(f'DELETE FROM "{table}"')
            database.execute("VACUUM")
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def other_histories() -> Iterator[str]:
    """The places where Prefect may have kept file names from this project's runs, and that are not padflow's."""
    from prefect.settings import get_current_settings

    settings = get_current_settings()
    if settings.api.url:
        yield f"the Prefect server at {settings.api.url}, whose run history has the names of files"
    else:
        yield "any Prefect server of yours on which this project has run, since its history has the names of files"
    if (usual := settings.home / DATABASE).exists():
        yield f"{usual}, where padflow 0.1 kept its run history"
