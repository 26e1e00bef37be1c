"""Extracting a feature from a project that is up to date, and logging who was in it."""

import logging
from collections.abc import Collection
from pathlib import Path

from padflow.core.errors import PadflowError, explain_disk_full, suggest
from padflow.core.project import Project
from padflow.project.handoff import logged_handoff, require_current_features
from padflow.project.locking import exclusive
from padflow.project.progress_bar import progress_bar
from padflow.settings.file import load_settings
from padflow.sharing.extract import FORMATS, PARTS, counted_videos, write_extract
from padflow.sharing.handoff import check_destination, draft_folder
from padflow.sharing.pseudonyms import Pseudonyms, log_handoff
from padflow.stages.on_demand import SUMMARY, StoreWithSources
from padflow.store.split import find_fold

log = logging.getLogger(__name__)


def extract(
    project: Project,
    destination: Path,
    feature: str,
    layout: str,
    *,
    parts: Collection[str] = (),
    protocol: str | None = None,
    fold: str | None = None,
) -> Path:
    destination, settings = destination.expanduser().resolve(), load_settings(project.params)
    for part in parts:
        if part not in PARTS:
            raise PadflowError(f'--with "{part}" is not something that can be added. {suggest(part, PARTS)}')
    check_destination(project, settings, destination)
    with explain_disk_full(), exclusive(project):
        require_current_features(project, settings)
        store = StoreWithSources(project)
        if feature not in (stored := {SUMMARY, *store.features}):
            raise PadflowError(
                f'The feature "{feature}" is not stored; this project has {", ".join(sorted(stored))}. '
                "Add it to features.extra in params.yaml, and run `padflow run --until features`."
            )
        chosen = find_fold(store.splits, protocol, fold)
        if not (videos := counted_videos(store, chosen)):
            raise PadflowError("No video has a face, so there is nothing to extract. `padflow status` lists them.")
        with logged_handoff(project), progress_bar("extract"), draft_folder(destination) as folder:
            pictures, names = write_extract(store, videos, feature, FORMATS[layout], folder, parts), Pseudonyms(project)
            subjects = {names.subject(video.dataset, video.subject) for own in videos.values() for video in own}
            log_handoff(project, str(destination), subjects, [f"pictures of {feature}", *sorted(set(parts))])
    log.info(
        f"{pictures:,} pictures of {len(subjects):,} subjects. They show faces, so keep them as safe as the videos."
    )
    if simulated := [name for name in videos if chosen.is_simulated(name)]:
        log.info(f"The attacks in {' and '.join(simulated)} are simulated, and their bona fide pictures are shams.")
    return destination
