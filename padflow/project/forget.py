"""Withdrawn consent: removing all that derives from one person, from the workspace, DVC's cache and its remotes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

from padflow.core import project as paths
from padflow.core import spelling
from padflow.core.errors import PadflowError, first_lines, suggest
from padflow.core.files import remove_file, write_if_changed
from padflow.core.project import FORGOTTEN, Project
from padflow.core.records import Video
from padflow.project import dvc_files, dvc_lock, prefect_database, versioning
from padflow.project.erasure import Erasure, splits_without
from padflow.project.handoff_records import back_up_handoff_records, restore_handoff_records
from padflow.project.history import History
from padflow.project.locking import exclusive
from padflow.settings import Settings
from padflow.settings.file import load_settings, read_document, write_document
from padflow.sharing.forgotten import Forgotten
from padflow.sharing.mentions import files_that_mention, mentions, name_pattern
from padflow.sharing.person import Owners, Person
from padflow.sharing.pseudonyms import handoffs_of
from padflow.stages.table import STAGES, stages_of
from padflow.store import tables
from padflow.store.digests import Digests
from padflow.store.written import WrittenFiles

CACHE = "DVC's cache"


def forget(
    project: Project, subject: str, *, dataset: str | None, remotes: bool | Sequence[str], remove: bool
) -> Iterator[str]:
    """Yield the listing, then act on it if `remove`. Calling it again finishes an interrupted removal.

    `remotes` names the DVC remotes to clear. True is all of the project's own.
    """
    settings = load_settings(project.params)
    with exclusive(project):
        restore_handoff_records(project)
        dvc_lock.archive_lock(project)
        current, forgotten = tables.read_videos(project / tables.RAW_VIDEOS), Forgotten(project)
        with versioning.repository(project) as repo:
            configured = versioning.own_remotes(repo)
            cleared = _chosen_remotes(remotes, configured)
            stores = {CACHE: repo.cache.local} | {f'the remote "{n}"': repo.cloud.get_remote_odb(n) for n in cleared}
            history = History(project, stores, current)
            owners = Owners(project, current, history.raw_videos)
            person = owners.find(subject, dataset, settings.datasets)
            theirs = [video for video in (*current, *history.raw_videos) if person.is_in(video)]
            objects = history.objects_of(person)
            splits = {} if settings.received else splits_without(project, person)
            # If an earlier call removed the person, the present models and reports were made without them.
            in_workspace = not forgotten.has(person) or any(map(person.is_in, current))
            erasure = Erasure(project, person) if in_workspace else None
            cached = [Path(out.fs_path) for out in repo.index.outs if out.use_cache]
            rotations = _rotations_of(person, theirs, settings, current)

            yield from _listing(person, history, objects, erasure, rotations)
            if remove:
                owners.save()  # first, since the manifests that say whose video is whose are about to go
                back_up_handoff_records(project)
                forgotten.add(person, current)
                dvc_files.sync(project, _drop_rotations(project, rotations))
                for path, content in splits.items():
                    write_if_changed(path, content)
                if erasure:
                    # Otherwise `dvc pull` would fetch these stages' outputs, or fail because they are gone.
                    dvc_lock.unlock(project, [name for name, stage in STAGES.items() if not stage.per_video])
                    erasure.carry_out()
                history.delete(objects)
        if remove:
            try:
                if erasure or splits or rotations:
                    kept = [stage.name for stage in stages_of(settings) if stage.per_video]
                    versioning.commit(project, kept, stale=kept)
            finally:
                _clear_working_records(project, person)

    for name in _namesakes(person, current):
        yield f'Kept: "{name}" counts as another subject. If that is the same person, forget that name too.'
    yield "Out of padflow's reach:"
    yield from (f"  {line}" for line in _out_of_reach(project, settings, person, theirs, cached))
    if left := [name for name in configured if name not in cleared]:
        yield f"  the DVC remote {', '.join(left)}, unless you add --remote"
    for place, count in history.unaccounted(objects).items():
        yield f"  {count} files in {place} from no version known here. If another clone made them, forget there too"
    if not remove:
        yield "Nothing was removed. To go ahead, add --yes."
        return
    yield f"Removed. `padflow run` rebuilds the rest. Commit {FORGOTTEN}, which keeps them out from now on."
    if configured:
        yield "Then `dvc push`, so that others get the store without them."


def _chosen_remotes(remotes: bool | Sequence[str], configured: Sequence[str]) -> list[str]:
    if remotes and not configured:
        raise PadflowError("This project has no DVC remote of its own. Leave out --remote.")
    if isinstance(remotes, bool):
        return list(configured) if remotes else []
    for name in remotes:
        if name not in configured:
            raise PadflowError(f'"{name}" is not a DVC remote of this project. {suggest(name, configured)}')
    return list(remotes)


def _listing(
    person: Person, history: History, objects: set[str], erasure: Erasure | None, rotations: Sequence[tuple[str, str]]
) -> Iterator[str]:
    yield f'To forget "{person.subject}" of dataset "{person.dataset}", padflow removes their rows, and:'
    if erasure:
        for title, files in (
            ("Their variants, features and thumbnails", erasure.own_files),
            ("Files that mix them with others, which the next run rebuilds", erasure.mixed_files),
        ):
            by_folder = Counter("/".join(name.split("/")[:-1][:2]) for name in files)
            yield f"{title}: {len(files)}"
            yield from (f"  {count} in {folder}/" for folder, count in sorted(by_folder.items()))
    if rotations:
        yield f"The rotations of their videos in params.yaml, which DVC copies into dvc.lock: {len(rotations)}"
    yield "The history of this project's runs in padflow's own Prefect database"
    for place, held in history.held.items():
        yield f"Files that involve them in {place}, old versions included: {len(objects & held)}"
    losing = [version for version in history.versions if objects & history.objects_in(version)]
    commits = [commit for version in losing for commit in version.commits]
    yield f"Past commits that lose files, so that `dvc checkout` cannot restore them whole: {len(commits)}"
    yield from (f"  {commit}" for commit in commits)
    for video in person.refiled:
        advice = "If that is the same person, forget that name too."
        yield f'Kept: {video.path} was theirs, and is now "{video.subject}". {advice}'


def _rotations_of(
    person: Person, theirs: Sequence[Video], settings: Settings, current: Sequence[Video]
) -> list[tuple[str, str]]:
    """(dataset, pattern) of each entry under `rotations` that matches their videos and nobody else's."""
    others = [video.path for video in current if video.dataset == person.dataset and not person.is_in(video)]

    def matches(pattern: str, names: Sequence[str]) -> bool:
        return any(name == pattern or fnmatchcase(name, pattern) for name in names)

    return [
        (name, pattern)
        for name, dataset in settings.datasets.items()
        for pattern in (dataset.rotations if name in person.datasets else ())
        if matches(pattern, [video.path for video in theirs]) and not matches(pattern, others)
    ]


def _drop_rotations(project: Project, rotations: Sequence[tuple[str, str]]) -> Settings:
    if rotations:
        document: Any = read_document(project.params)
        for dataset, pattern in rotations:
            (entries := document["datasets"][dataset]["rotations"]).pop(pattern, None)
            if not entries:  # ruamel.yaml writes an empty block under a comment as invalid YAML
                document["datasets"][dataset].ca.items.pop("rotations", None)
                document["datasets"][dataset]["rotations"] = {}
        write_document(project.params, document)
    return load_settings(project.params)


def _clear_working_records(project: Project, person: Person) -> None:
    """Clear padflow's, Prefect's and DVC's records of past runs, which name files. All of them can be rebuilt."""
    Digests(project).clear()
    remove_file(project / paths.LAST_RUN)
    prefect_database.clear_history(project)
    versioning.clear_records(project, partial(mentions, pattern=name_pattern(person.subject)))


def _namesakes(person: Person, videos: Sequence[Video]) -> list[str]:
    others = {video.subject for video in videos if video.dataset == person.dataset and not person.is_in(video)}
    return sorted(name for name in others if spelling.person(name) == spelling.person(person.subject))


def _out_of_reach(
    project: Project, settings: Settings, person: Person, theirs: Sequence[Video], cached: Sequence[Path]
) -> Iterator[str]:
    """`cached` are the folders and files of which DVC keeps copies."""
    roots = {name: project / dataset.path for name, dataset in settings.datasets.items()}
    own_roots = [root for name, root in roots.items() if name in person.datasets] or list(roots.values())
    refiled = {video.digest for video in person.refiled}
    originals = {root / video.path for video in theirs if video.digest not in refiled for root in own_roots}
    yield from (f"the original {path}; padflow never deletes raw videos" for path in sorted(originals) if path.exists())
    if any(path.exists() for path in originals):
        yield "DVC's local index of hashes, which gets their file names back at each run until the originals are gone"
    for folder in (folder for folder in cached if any(path.is_relative_to(folder) for path in originals)):
        yield f"the copies of the originals in DVC's cache and remotes, since DVC keeps all of {folder}; see `dvc gc`"
    if own := _own_files_that_name(project, settings, person, originals):
        yield from first_lines("your own files that have their name:", list(map(str, own)))
    yield "other subjects' videos, in which they may appear too; padflow does not recognise faces"
    if settings.received:
        yield "the package that this project was made from"
    else:
        yield f"git's history, where an earlier params.yaml, dvc.lock or {paths.SPLITS} may have their name"
    yield from prefect_database.other_histories()
    for line in dict.fromkeys(line for name in person.datasets for line in handoffs_of(project, name, person.subject)):
        yield f"the past handoff {line}"
    yield "other clones, backups, exported models, reports that were sent on, and past handoffs from other machines"


def _own_files_that_name(project: Project, settings: Settings, person: Person, originals: set[Path]) -> list[Path]:
    written = {project / name for name in (*WrittenFiles(project), "dvc.lock", FORGOTTEN)}
    linked = [
        project / name
        for name in ("store", "reports", *(out.path for out in dvc_files.OUTS))
        if (project / name).is_symlink()
    ]

    def is_skipped(path: Path) -> bool:
        return path in written or path in originals or path.parent in originals

    roots = [project / dataset.path for dataset in settings.datasets.values()]
    encodings = [dataset.encoding for dataset in settings.datasets.values() if dataset.encoding]
    found = files_that_mention(name_pattern(person.subject), [project.root, *roots, *linked], is_skipped, encodings)
    return list(dict.fromkeys(found))
