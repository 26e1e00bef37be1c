"""Withdrawn consent: removing all that derives from one person, from the workspace, DVC's cache and its remotes."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from dvc_data.hashfile.db import get_index

from padflow.core.errors import PadflowError, suggest
from padflow.core.files import write_if_changed
from padflow.core.project import FORGOTTEN, Project
from padflow.core.records import Video
from padflow.flows import dvc_files, versioning
from padflow.flows.history import History
from padflow.flows.locking import exclusive
from padflow.settings import Settings
from padflow.settings.file import load_settings
from padflow.sharing import erasure
from padflow.sharing.erasure import Person
from padflow.sharing.forgotten import Forgotten, subject_hash
from padflow.sharing.pseudonyms import handoffs_of
from padflow.store import tables
from padflow.store.parquet import DamagedFileError

MOST_NAMED = 20


def forget(project: Project, subject: str, *, dataset: str | None, remotes: bool, remove: bool) -> Iterator[str]:
    """Yield the listing, then act on it if `remove`. One that was interrupted is finished by calling it again."""
    settings = load_settings(project.params)
    with exclusive(project), versioning.repository(project) as repo:
        configured = list(repo.config["remote"])
        if remotes and not configured:
            raise PadflowError("This project has no DVC remote. Leave out --remote.")
        stores = {"DVC's cache": repo.cache.local}
        stores |= {f'remote "{name}"': repo.cloud.get_remote_odb(name) for name in configured if remotes}
        history = History(project, list(stores.values()))
        videos = [*_current_videos(project), *(video for listed in history.manifests.values() for video in listed)]
        owners = _owners(project, videos)
        person = _person(subject, dataset, {*settings.datasets, *(video.dataset for video in videos)}, owners, videos)
        objects = history.objects_of(person)
        held = {place: list(store.oids_exist(objects)) for place, store in stores.items()}

        yield from _listing(project, person, history, objects, held)
        if remove:
            # First what a second call needs: the manifests that say whose video is whose are about to go.
            write_if_changed(project.scratch / erasure.OWNERS, json.dumps(owners).encode())
            Forgotten(project).add(person.dataset, person.subject, person.digests)
            dvc_files.sync(project, settings)
            erasure.erase(project, person)
            for place, store in stores.items():
                _delete(store, held[place])
        yield "Out of padflow's reach:"
        yield from (f"  {line}" for line in _out_of_reach(project, settings, person, videos))
        if configured and not remotes:
            yield f"  the DVC remote {', '.join(configured)}, unless you add --remote"
        if unknown := _unknown_objects(repo.cache.local, history):
            yield f"  {unknown} files in DVC's cache of no known version; see `dvc gc`"
    if not remove:
        yield "Nothing was removed. To go ahead, add --yes."
        return
    kept = [stage for stage in ("ingest", "variants", "features") if stage in settings.stages]
    with exclusive(project):
        versioning.commit(project, kept, stale=kept)
    yield f"Removed. Commit {FORGOTTEN}, which keeps them out from now on; `padflow run` rebuilds the rest."


def _current_videos(project: Project) -> list[Video]:
    with suppress(DamagedFileError):
        return tables.read_videos(project / tables.RAW_VIDEOS)
    return []


def _owners(project: Project, videos: Iterable[Video]) -> dict[str, list[str]]:
    """The digests that each subject has had, under a hash of their name."""
    path = project.scratch / erasure.OWNERS
    owners = {key: set(digests) for key, digests in json.loads(path.read_bytes()).items()} if path.exists() else {}
    for dataset, subject, digest in {(video.dataset, video.subject, video.digest) for video in videos}:
        owners.setdefault(subject_hash(dataset, subject), set()).add(digest)
    return {key: sorted(digests - {""}) for key, digests in sorted(owners.items())}


def _person(
    subject: str, dataset: str | None, datasets: set[str], owners: dict[str, list[str]], videos: Sequence[Video]
) -> Person:
    found = sorted(name for name in datasets if dataset in (None, name) and subject_hash(name, subject) in owners)
    if not found:
        known = sorted({video.subject for video in videos if dataset in (None, video.dataset)})
        hint = suggest(subject, known) if known else "padflow knows a subject once `padflow ingest` has run."
        raise PadflowError(f'No version of this project has a subject "{subject}". {hint}')
    if len(found) > 1:
        raise PadflowError(
            f'The datasets {" and ".join(found)} each have a subject "{subject}". Choose with --dataset.'
        )
    spelt = (v.subject for v in videos if subject_hash(v.dataset, v.subject) == subject_hash(found[0], subject))
    return Person(found[0], next(spelt, subject), frozenset(owners[subject_hash(found[0], subject)]))


def _listing(
    project: Project, person: Person, history: History, objects: set[str], held: dict[str, list[str]]
) -> Iterator[str]:
    def named(title: str, lines: Sequence[str]) -> Iterator[str]:
        yield f"{title}: {len(lines)}"
        yield from (f"  {line}" for line in lines[:MOST_NAMED])
        if len(lines) > MOST_NAMED:
            yield f"  and {len(lines) - MOST_NAMED} more"

    yield f'To forget "{person.subject}" of dataset "{person.dataset}", padflow removes their rows, and:'
    for title, files in (
        ("Their variants, features and thumbnails", erasure.own_files(project, person)),
        ("Files that mix them with others, which the next run rebuilds", erasure.mixed_files(project)),
    ):
        yield from named(title, [str(file.relative_to(project.root)) for file in files])
    for place, present in held.items():
        yield f"Files of both kinds in {place}, old versions included: {len(present)}"
    commits = [
        commit for version in history.versions if objects & history.objects_in(version) for commit in version.commits
    ]
    yield f"Past commits that lose files, so that `dvc checkout` cannot restore them whole: {len(commits)}"
    yield from (f"  {commit}" for commit in commits)


def _delete(store: Any, oids: Sequence[str]) -> None:
    if oids:
        store.fs.remove([store.oid_to_path(oid) for oid in oids])
    get_index(store).clear()  # DVC's memory of what a remote has, which would stop it pushing a rebuilt file


def _out_of_reach(project: Project, settings: Settings, person: Person, videos: Iterable[Video]) -> Iterator[str]:
    theirs = (video for video in videos if person.is_in(video) and video.dataset in settings.datasets)
    originals = {project / settings.datasets[video.dataset].path / video.path for video in theirs}
    yield from (f"the original {path}; padflow never deletes raw videos" for path in sorted(originals) if path.exists())
    yield "git's history, where store/splits.csv has their name, and the names of files in Prefect's run history"
    yield from (f"the past handoff {line}" for line in handoffs_of(project, person.dataset, person.subject))
    yield "other clones, backups, exported models, reports that were sent on, and past handoffs from other machines"


def _unknown_objects(cache: Any, history: History) -> int:
    known = {oid for version in history.versions for oid in history.objects_in(version)}
    return len(set(cache.all()) - known)
