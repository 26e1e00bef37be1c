"""Withdrawn consent: removing all that derives from one person, from the workspace, DVC's cache and its remotes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from dvc_data.hashfile.db import get_index

from padflow.core.errors import PadflowError
from padflow.core.project import FORGOTTEN, SPLITS, STAGES, Project
from padflow.core.records import Video
from padflow.datasets.protocols import draws
from padflow.flows import dvc_files, versioning
from padflow.flows.history import History
from padflow.flows.locking import exclusive
from padflow.settings import Settings
from padflow.settings.file import load_settings
from padflow.sharing import erasure
from padflow.sharing.forgotten import Forgotten
from padflow.sharing.person import Owners, Person
from padflow.sharing.pseudonyms import handoffs_of
from padflow.store import tables

REWRITTEN, PURGED = STAGES[:3], STAGES[3:]


def forget(project: Project, subject: str, *, dataset: str | None, remotes: bool, remove: bool) -> Iterator[str]:
    """Yield the listing, then act on it if `remove`. One that was interrupted is finished by calling it again."""
    settings = load_settings(project.params)
    with exclusive(project):
        current, forgotten = tables.read_videos(project / tables.RAW_VIDEOS), Forgotten(project)
        with versioning.repository(project) as repo:
            configured = list(repo.config["remote"])
            if remotes and not configured:
                raise PadflowError("This project has no DVC remote. Leave out --remote.")
            stores = {"DVC's cache": repo.cache.local}
            stores |= {f'the remote "{name}"': repo.cloud.get_remote_odb(name) for name in configured if remotes}
            history = History(project, stores, current)
            owners = Owners(project, current, history.raw_videos)
            datasets = {*settings.datasets, *(video.dataset for video in history.raw_videos)}
            person = owners.find(subject, [dataset] if dataset else datasets)
            objects = history.objects_of(person)
            # After an earlier call, what the workspace has of everyone together was made without the person.
            in_workspace = not forgotten.has(person) or any(map(person.is_in, current))

            yield from _listing(project, person, history, objects, in_workspace)
            if remove:
                owners.save()  # first, since the manifests that say whose video is whose are about to go
                forgotten.add(person)
                dvc_files.sync(project, settings)
                if in_workspace:
                    dvc_files.unlock(project, PURGED)  # or `dvc pull` would bring those back, or fail for want of them
                    erasure.erase(project, person)
                for place, store in stores.items():
                    _delete(store, objects & history.held[place])
        if remove and in_workspace:
            kept = [stage for stage in REWRITTEN if stage in settings.stages]
            versioning.commit(project, kept, stale=kept)

    for name in _namesakes(person, current):
        yield f'Kept: "{name}" counts as another subject. If it is they, forget that name too.'
    yield "Out of padflow's reach:"
    yield from (f"  {line}" for line in _out_of_reach(project, settings, person, [*current, *history.raw_videos]))
    if configured and not remotes:
        yield f"  the DVC remote {', '.join(configured)}, unless you add --remote"
    for place, count in history.unaccounted(objects).items():
        yield f"  {count} files in {place} from no version known here. If another clone made them, forget there too"
    if not remove:
        yield "Nothing was removed. To go ahead, add --yes."
        return
    yield f"Removed. `padflow run` rebuilds the rest. Commit {FORGOTTEN}, which keeps them out from now on."
    if configured:
        yield "Then `dvc push`, so that others get the store without them."


def _listing(
    project: Project, person: Person, history: History, objects: set[str], in_workspace: bool
) -> Iterator[str]:
    yield f'To forget "{person.subject}" of dataset "{person.dataset}", padflow removes their rows, and:'
    for title, files in (
        ("Their variants, features and thumbnails", erasure.own_files(project, person)),
        ("Files that mix them with others, which the next run rebuilds", erasure.mixed_files(project)),
    ):
        if in_workspace:
            by_folder = Counter("/".join(file.relative_to(project.root).parent.parts[:2]) for file in files)
            yield f"{title}: {len(files)}"
            yield from (f"  {count} in {folder}/" for folder, count in sorted(by_folder.items()))
    for place, held in history.held.items():
        yield f"Files that involve them in {place}, old versions included: {len(objects & held)}"
    losing = [version for version in history.versions if objects & history.objects_in(version)]
    commits = [commit for version in losing for commit in version.commits]
    yield f"Past commits that lose files, so that `dvc checkout` cannot restore them whole: {len(commits)}"
    yield from (f"  {commit}" for commit in commits)
    for video in person.refiled:
        yield f'Kept: {video.path} was theirs, and is now "{video.subject}". If it is they, forget that name too.'


def _namesakes(person: Person, videos: Sequence[Video]) -> list[str]:
    others = {video.subject for video in videos if video.dataset == person.dataset and not person.is_in(video)}
    return sorted(name for name in others if draws.person(name) == draws.person(person.subject))


def _delete(store: Any, oids: Iterable[str]) -> None:
    if paths := [store.oid_to_path(oid) for oid in oids]:
        store.fs.remove(paths)
    get_index(store).clear()  # DVC's memory of what a remote has, which would stop it pushing a rebuilt file


def _out_of_reach(project: Project, settings: Settings, person: Person, videos: Sequence[Video]) -> Iterator[str]:
    theirs = (video for video in videos if video.digest in person.digests and video.dataset in settings.datasets)
    originals = {project / settings.datasets[video.dataset].path / video.path for video in theirs}
    yield from (f"the original {path}; padflow never deletes raw videos" for path in sorted(originals) if path.exists())
    if settings.received:
        yield "the package that this project was made from"
    else:
        yield f"git's history, where {SPLITS} has their name, and the names of files in Prefect's run history"
    for line in dict.fromkeys(handoffs_of(project, person.dataset, person.subject)):
        yield f"the past handoff {line}"
    yield "other clones, backups, exported models, reports that were sent on, and past handoffs from other machines"
