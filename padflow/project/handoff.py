"""Handing off a project, once it is known to be up to date."""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from padflow.core.errors import PadflowError, explain_disk_full
from padflow.core.project import Project
from padflow.project.handoff_records import back_up_handoff_records, restore_handoff_records
from padflow.project.locking import exclusive
from padflow.project.progress_bar import progress_bar
from padflow.settings import Settings
from padflow.settings.file import load_settings
from padflow.sharing.handoff import check_request, draft_folder, write_package
from padflow.sharing.pseudonyms import KEY_FILE
from padflow.stages.planning import first_stale
from padflow.stages.table import STAGES, stages_of

log = logging.getLogger(__name__)


def hand_off(project: Project, destination: Path, parts: Collection[str] = (), remote: str | None = None) -> Path:
    """Write a package whose settings are the ones that made its rows, features and scores, and return its path."""
    destination, settings = destination.expanduser().resolve(), load_settings(project.params)
    if remote and "://" not in remote:
        remote = str(Path(remote).expanduser().resolve())

    check_request(project, settings, destination, parts, remote)
    with explain_disk_full(), exclusive(project):
        require_current_features(project, settings)
        try:
            scores = not first_stale(project, settings, [STAGES["train"], STAGES["evaluate"]])
        except PadflowError:  # such as too few subjects to train
            scores = False
        if not scores:
            log.info("The scores are not up to date, so the package has none. `padflow run` makes them.")
        with logged_handoff(project), progress_bar("handoff"), draft_folder(destination) as package:
            write_package(project, settings, package, parts, scores=scores, sent_to=(destination, remote))
            if remote:
                from padflow.project import versioning

                versioning.publish(package, remote, cache=package.with_name("cache"))
    return destination


def require_current_features(project: Project, settings: Settings) -> None:
    if stale := first_stale(project, settings, [stage for stage in stages_of(settings) if stage.per_video]):
        raise PadflowError(f"The {stale.name} stage is not up to date. Run `padflow run` first.")


@contextmanager
def logged_handoff(project: Project) -> Iterator[None]:
    """Restore the pseudonym key and the handoff log before the block, and back them up after it."""
    restore_handoff_records(project)
    if not (project.state_dir / KEY_FILE).exists():
        log.info("This folder has no handoff key, so one is made. Its pseudonyms will match no earlier handoff's.")
    try:
        yield
    finally:
        back_up_handoff_records(project)
