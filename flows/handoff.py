"""Handing off a project, once it is known to be up to date."""

from collections.abc import Collection
from pathlib import Path

from padflow.core.errors import PadflowError, clear_when_disk_is_full
from padflow.core.project import Project
from padflow.flows.display import listening, progress_bar, say
from padflow.flows.locking import exclusive
from padflow.flows.stepping import pending
from padflow.settings.file import load_settings
from padflow.sharing.handoff import write_package
from padflow.store.digests import Digests
from padflow.store.ledger import Ledger
from padflow.tasks.stage import Workbench


def hand_off(project: Project, destination: Path, parts: Collection[str] = (), remote: str | None = None) -> None:
    """Write a package whose settings are the ones that made its rows, features and scores."""
    destination, settings, digests = destination.expanduser().resolve(), load_settings(project.params), Digests(project)

    def is_current(stage: str) -> bool:
        work = Workbench(project, settings, Ledger(project, stage, digests), digests)
        return stage not in settings.stages or pending(stage, work) is None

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

        versioning.publish(destination, remote if "://" in remote else str(Path(remote).expanduser().resolve()))
