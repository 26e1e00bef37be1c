"""Handing off a project, once it is known to be up to date."""

import shutil
from collections.abc import Collection
from pathlib import Path

from padflow.core.errors import PadflowError, clear_when_disk_is_full
from padflow.core.project import Project
from padflow.core.records import FAILED
from padflow.flows.display import listening, progress_bar, say
from padflow.flows.locking import exclusive
from padflow.flows.stepping import pending
from padflow.settings.file import load_settings
from padflow.sharing.handoff import write_package
from padflow.store import tables
from padflow.store.digests import Digests
from padflow.store.ledger import Ledger
from padflow.tasks.stage import Workbench


def hand_off(project: Project, destination: Path, parts: Collection[str] = (), remote: str | None = None) -> None:
    """Write a package whose settings are the ones that made its rows, features and scores."""
    destination, settings, digests = destination.expanduser().resolve(), load_settings(project.params), Digests(project)

    def is_current(stage: str) -> bool:
        work = Workbench(project, settings, Ledger(project, stage, digests), digests)
        if stage not in settings.stages or (jobs := pending(stage, work)) is None:
            return True
        # A video that crashes its worker is tried on every run, and goes into the package as the failed row that it is.
        failed = [video for video in tables.read_videos(project / tables.DECODED_VIDEOS) if video.status == FAILED]
        retried = {video.video_id for video in failed} | {video.parent_id for video in failed}
        return bool(jobs) and all(job.video and job.video.video_id in retried for job in jobs)

    with clear_when_disk_is_full(), exclusive(project):
        for stage in ("ingest", "variants", "features"):
            if not is_current(stage):
                raise PadflowError(f"The {stage} stage is not up to date. Run `padflow run` first.")
        try:
            scores = is_current("train") and is_current("evaluate")
        except PadflowError:  # such as too few subjects to train
            scores = False
        if not scores:
            say("The scores are not up to date, so the package has none. `padflow run` makes them.")
        with progress_bar("handoff") as move, listening(move):
            write_package(project, settings, destination, parts, scores=scores)
    if remote:
        from padflow.flows import versioning

        try:
            versioning.publish(destination, remote if "://" in remote else str(Path(remote).expanduser().resolve()))
        except BaseException:
            shutil.rmtree(destination)  # so that the command can be given again
            raise
