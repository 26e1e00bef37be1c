"""Handing off a project, once it is known to be up to date."""

from collections.abc import Collection
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from padflow.core.errors import PadflowError, clear_when_disk_is_full
from padflow.core.files import holds
from padflow.core.project import Project
from padflow.flows.display import listening, progress_bar, say
from padflow.flows.handoff_records import back_up_handoff_records, restore_handoff_records
from padflow.flows.locking import exclusive
from padflow.flows.stepping import pending, rounds_of
from padflow.settings.file import load_settings
from padflow.sharing.handoff import check_request, draft_folder, write_package
from padflow.sharing.pseudonyms import KEY_FILE
from padflow.store import tables
from padflow.store.digests import Digests
from padflow.store.ledger import Result
from padflow.store.parquet import read_table
from padflow.tasks.stage import Workbench


def hand_off(project: Project, destination: Path, parts: Collection[str] = (), remote: str | None = None) -> Path:
    """Write a package whose settings are the ones that made its rows, features and scores, and return its path."""
    destination, settings, digests = destination.expanduser().resolve(), load_settings(project.params), Digests(project)
    if remote and "://" not in remote:
        remote = str(Path(remote).expanduser().resolve())

    check_request(project, settings, destination, parts, remote)
    with clear_when_disk_is_full(), exclusive(project):
        for stage in ("ingest", "variants", "features"):
            if stage in settings.stages and not _has_current_tables(Workbench(project, settings, stage, digests)):
                raise PadflowError(f"The {stage} stage is not up to date. Run `padflow run` first.")
        try:
            scores = all(
                pending(Workbench(project, settings, stage, digests)) is None for stage in ("train", "evaluate")
            )
        except PadflowError:  # such as too few subjects to train
            scores = False
        if not scores:
            say("The scores are not up to date, so the package has none. `padflow run` makes them.")
        restore_handoff_records(project)
        if not (project.state_dir / KEY_FILE).exists():
            say("This folder has no handoff key, so one is made. Its pseudonyms will match no earlier handoff's.")
        try:
            with progress_bar("handoff") as move, listening(move), draft_folder(destination) as package:
                write_package(project, settings, package, parts, scores=scores, sent_to=(destination, remote))
                if remote:
                    from padflow.flows import versioning

                    versioning.publish(package, remote, cache=package.with_name("cache"))
        finally:
            back_up_handoff_records(project)
    return destination


def _has_current_tables(work: Workbench) -> bool:
    """Whether the stage would publish the tables that it has, if every job that it still wants were to fail.

    A video that crashes its worker is tried on every run, and goes into the package as the failed row that it is.
    """
    steps, any_failed = rounds_of(work), False
    try:
        while True:
            for key in (key for job in next(steps) for key in job.keys):
                work.ledger.record(key, Result(error="not tried", final=False))  # which writes nothing
                any_failed = True
    except StopIteration as end:
        content = end.value.tables
    except PadflowError:
        if any_failed:  # no video was left
            return False
        raise
    return all(
        _same_but_for_reasons(work.project / path, content[path])
        if path in tables.VIDEO_TABLES
        else holds(work.project / path, content[path])
        for path in content.keys() & {*tables.VIDEO_TABLES, tables.FOLDS, tables.FEATURE_FILES}
    )


def _same_but_for_reasons(path: Path, content: bytes) -> bool:
    wanted = pq.ParquetFile(pa.BufferReader(content)).read().drop_columns("reason")
    return path.exists() and read_table(path).drop_columns("reason").equals(wanted, check_metadata=True)
