"""padflow deletes and replaces only the files that it has recorded writing."""

import os
import random
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

import padflow as library
from padflow.core.errors import PadflowError
from padflow.core.files import remove_file, write_if_changed
from padflow.core.project import Project
from padflow.project.dvc_files import OUTS
from padflow.project.forget import forget
from padflow.project.handoff import hand_off
from padflow.settings.file import parse_yaml
from padflow.stages.table import STAGES
from padflow.store.written import recorded
from tests.projects import (
    PEOPLE,
    SMALL,
    add_video,
    call,
    change,
    commit_all,
    digests,
    dvc,
    new_project,
    padflow,
    sample,
)
from tests.stages import run_stages, update

FOLDERS = [out.path for out in OUTS if out.patterns]
PLACES = [
    *("", "store", "reports", ".padflow", ".padflow/checkpoints", ".padflow/journal", ".padflow/tmp"),
    *(".padflow/locks", ".padflow/written", "store/features/crops", "store/models/lbp", "store/scores/bob/lbp"),
    *FOLDERS,
]
LOOK_ALIKES = [f"{'a' * 16}_{'b' * 24}.mp4", f"{'c' * 16}_{'d' * 24}.parquet"]
NAMES = [
    *("notes.txt", "ada.mp4", "sub/deep/thesis.tex", ".hidden", ".draft-mine.mp4", "table.parquet", "my.safetensors"),
    *("figure.csv", ".git/HEAD", *LOOK_ALIKES),
]


def state_of(path):
    return path.readlink() if path.is_symlink() else "folder" if path.is_dir() else path.read_bytes()


def put_foreign(rng, project, outside):
    path = project / rng.choice(PLACES) / (name := rng.choice(NAMES))
    if os.path.lexists(path) or (name.startswith(".git") and path.parent.parent == project):
        return {}
    path.parent.mkdir(parents=True, exist_ok=True)
    target = outside / f"{rng.random()}"
    kind = rng.choice(["file", "file", "file", "empty folder", "link to a file", "link to a folder", "broken link"])
    made = [path]
    if kind == "file":
        path.write_text(f"mine {rng.random()}, {'alike' if name in LOOK_ALIKES else 'unlike'}")
    elif kind == "empty folder":
        path.mkdir()
    else:
        path.symlink_to(target)
        if kind != "broken link":
            made.append(target / "inner.mp4" if kind == "link to a folder" else target)
            write_if_changed(made[-1], f"theirs {rng.random()}".encode())
    return {path: state_of(path) for path in made}


def move_to_disk(project, folder, disk):
    """As `mv store/clips/* /disk; ln -s /disk store/clips` does."""
    shutil.move(project / folder, disk)
    (project / folder).symlink_to(disk)


@pytest.mark.parametrize("seed", range(4))
def test_foreign_files_and_raw_videos_survive_random_commands(copy_of_finished, samples, tmp_path, seed):
    rng, project, outside = random.Random(seed), Project.at(copy_of_finished), tmp_path / "outside"
    outside.mkdir()
    change(project, "evaluation.bootstrap=20", "evaluation.permuted_labels=false")
    for number, folder in enumerate(rng.sample(sorted(FOLDERS), 3)):
        move_to_disk(project, folder, outside / f"disk{number}")
    raw = {path: state_of(path) for path in (project / "data").rglob("*.mp4")}
    foreign = {}

    def any_output():
        return rng.choice([*foreign, *raw, project.params, project / "dvc.yaml"])

    def cli(*words):
        with suppress(AssertionError):  # it may refuse
            padflow(*words, cwd=project.root)

    def add_person():
        path = add_video(project.root, f"new{len(raw)}", sample(samples, len(raw) + 1))
        raw[path] = state_of(path)

    def run_with(assignment):
        change(project, assignment)
        update(project)

    commands = [
        lambda: run_with(f"seed={rng.randrange(3)}"),
        lambda: run_with(f"models={rng.choice(['[]', '[sbp]', '[lbp]'])}"),
        lambda: run_with(f"variants.bitrate.kbps={rng.choice([[], [100]])}"),
        lambda: (add_person(), update(project)),
        lambda: list(forget(project, rng.choice(PEOPLE), dataset=None, remotes=False, remove=True)),
        lambda: hand_off(project, rng.choice([any_output().parent, outside / "package"]), ["features"]),
        lambda: cli("score", "lbp", next(iter(raw)), "--out", any_output()),
        lambda: cli("export", "lbp", any_output().parent),
        lambda: cli("replay", next(iter(raw)), rng.choice([p for p in [*foreign, *raw] if p.suffix == ".mp4"])),
        lambda: cli("samples", any_output().parent),
        lambda: cli("init", any_output().parent if rng.random() < 0.5 else project.root),
    ]
    always = [commands[0], commands[4], lambda: update(project)]
    for command in [*rng.sample(commands, 3), *always]:
        for _ in range(15):
            foreign |= put_foreign(rng, project.root, outside)
        with suppress(PadflowError):
            command()
        assert {path: state_of(path) for path in [*foreign, *raw]} == foreign | raw
    # DVC goes by name, so it takes in those that are named like padflow's own.
    others = {state for path, state in foreign.items() if isinstance(state, bytes) and state.endswith(b"unlike")}
    assert others
    assert not {path.read_bytes() for path in project.root.glob(".dvc/cache/files/*/*/*")} & {*others, *raw.values()}


def test_clips_can_live_on_the_disk_of_the_videos_and_forget_reaches_them(samples, tmp_path):
    disk, project = tmp_path / "disk", tmp_path / "study"
    shutil.copytree(samples, disk / "videos")
    (disk / "thesis.tex").write_text("mine")
    before = digests(disk)
    padflow("init", project, "--data", disk / "videos", *(word for item in SMALL for word in ("--set", item)))
    (project / "store/clips").symlink_to(disk)
    update(Project.at(project), ["ingest", "variants"])
    theirs = library.open(project).videos.query("subject == 'padflow-sample-03' and variant != 'raw'").path
    with recorded(Project.at(project), "store/clips/unfinished.mp4") as draft:
        draft.touch()
        os.link(draft, tmp_path / "draft")
    os.link(tmp_path / "draft", draft)  # as a killed run leaves it
    assert [(disk / Path(path).name).exists() for path in theirs] == [True] * len(theirs) != []
    padflow("forget", "padflow-sample-03", "--yes", cwd=project)
    assert not [path for path in [*(disk / Path(path).name for path in theirs), draft] if path.exists()]
    assert before.items() <= digests(disk).items()

    disk.rename(tmp_path / "unmounted")
    assert "Mount its disk" in padflow("forget", "padflow-sample-04", "--yes", cwd=project, ok=False)


def test_a_file_with_the_name_of_a_table_is_not_replaced(copy_of_finished, tmp_path):
    project, paper = Project.at(copy_of_finished), tmp_path / "paper"
    write_if_changed(paper / "videos.tex", b"my own table")
    shutil.rmtree(project / "reports/tables")
    (project / "reports/tables").symlink_to(paper)
    with pytest.raises(PadflowError, match=r"videos\.tex is in the way"):
        run_stages(project, "report")
    assert (paper / "videos.tex").read_bytes() == b"my own table"


def test_a_file_with_the_name_of_the_metrics_is_not_replaced(samples, tmp_path):
    project = Project.at(new_project(tmp_path, samples, "models=[]", "variants.replay.per_video=0"))
    (project / "reports/summary.json").write_text("mine")
    with pytest.raises(PadflowError, match=r"summary\.json is in the way"):
        update(project)


def test_files_that_came_without_padflows_record_are_still_pruned(copy_of_finished):
    project = Project.at(copy_of_finished)
    shutil.rmtree(project.state_dir)
    change(project, "variants.bitrate.kbps=[]", "models=[]")
    run_stages(project, *STAGES)
    assert len(list((project / "store/clips").iterdir())) == 2 * len(PEOPLE)
    assert not (project / "store/models/lbp").exists()
    assert not list((project / "reports/tables").glob("*-models.*"))


def test_a_read_only_file_is_deleted_and_replaced_where_the_system_refuses_that(tmp_path, monkeypatch):
    def as_on_windows(call, argument):
        def refusing(*paths, **options):
            if os.path.exists(paths[argument]) and not os.stat(paths[argument]).st_mode & 0o200:  # noqa: PTH110, PTH116
                raise PermissionError(13, "Access is denied")
            return call(*paths, **options)

        return refusing

    monkeypatch.setattr(os, "unlink", as_on_windows(os.unlink, 0))
    monkeypatch.setattr(os, "replace", as_on_windows(os.replace, 1))
    for name in "ab":
        (tmp_path / name).touch(mode=0o444)
    remove_file(tmp_path / "a")
    write_if_changed(tmp_path / "b", b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"b": b"new"}


@pytest.mark.parametrize(
    "command",
    [
        "summarize {clip} out.png",
        *(f"replay {{clip}} out.{suffix}" for suffix in ("jpg", "png", "mp4", "mkv")),
        "score lbp {clip} --out out.csv",
        "watch lbp {clip} --annotate out.ts",
    ],
)
def test_an_output_replaces_only_an_earlier_one_of_its_kind(copy_of_finished, samples, command):
    words = [word.format(clip=sample(samples, 1)) for word in command.split()]
    out = copy_of_finished / words[-1]
    for _ in range(2):
        padflow(*words, cwd=copy_of_finished)
    mine = sample(samples, 2).read_bytes() if out.suffix != ".csv" else b"path,score,verdict,my label\n"
    out.write_bytes(mine)
    assert "is not an earlier output" in padflow(*words, cwd=copy_of_finished, ok=False)
    assert out.read_bytes() == mine


def test_export_replaces_no_file_that_the_earlier_bundle_did_not_have(copy_of_finished):
    padflow("export", "lbp", "bundle", cwd=copy_of_finished)
    write_if_changed(copy_of_finished / "bundle/model.mlpackage/mine.txt", b"mine")
    assert "something other than a bundle" in padflow("export", "lbp", "bundle", cwd=copy_of_finished, ok=False)
    assert (copy_of_finished / "bundle/model.mlpackage/mine.txt").exists()


def test_init_keeps_a_data_dvc_that_caches_the_videos(samples, tmp_path):
    call("git", "init", "--quiet", tmp_path)
    dvc("init", cwd=tmp_path)
    shutil.copytree(samples, tmp_path / "data")
    dvc("add", "data", cwd=tmp_path)
    before = {name: (tmp_path / name).read_bytes() for name in ("data.dvc", ".dvc/config")}
    padflow("init", tmp_path)
    assert {name: (tmp_path / name).read_bytes() for name in before} == before


@pytest.mark.parametrize("with_dvc", [True, False])
def test_init_joins_the_repository_around_it(samples, tmp_path, with_dvc):
    lab, project = tmp_path / "lab", tmp_path / "lab/studies/faces"
    call("git", "init", "--quiet", lab)
    if with_dvc:
        dvc("init", cwd=lab)
    padflow("init", project, "--data", samples, "--set", "models=[]")
    assert ((project / ".git").exists(), (project / ".dvc").exists()) == (False, not with_dvc)
    (project / "store/manifest").mkdir()
    (project / "store/manifest/notes.txt").write_text("mine")
    padflow("run", "--until", "ingest", cwd=project)
    assert "up to date" in dvc("status", "ingest", cwd=project)
    commit_all(lab, "Add a study")
    assert "studies/faces/dvc.lock" in (tracked := call("git", "ls-files", cwd=lab).stdout)
    assert "store/" not in tracked
    assert "Add a study" in padflow("forget", "padflow-sample-01", "--yes", cwd=project)
    cached = [path.read_bytes() for path in lab.glob("**/.dvc/cache/files/*/*/*")]
    assert [any(word in content for content in cached) for word in (b"sample-02", b"sample-01", b"mine")] == [1, 0, 0]


def test_a_folder_that_the_repository_ignores_gets_its_own(tmp_path):
    call("git", "init", "--quiet", tmp_path)
    dvc("init", cwd=tmp_path)
    (tmp_path / ".gitignore").write_text("/scratch/\n")
    padflow("init", tmp_path / "scratch/study")
    assert all((tmp_path / "scratch/study" / name).is_dir() for name in (".git", ".dvc"))


def test_the_users_own_dependency_stays_while_padflows_come_and_go(copy_of_finished):
    project, path = Project.at(copy_of_finished), copy_of_finished / "dvc.yaml"
    path.write_text(
        path.read_text().replace("padflow ingest\n", "padflow ingest\n    deps:\n    - notes.txt  # mine\n")
    )
    (project / "notes.txt").touch()
    (project / "data").rename(project / "videos")
    change(project, "datasets.main.path=videos")
    padflow("run", "--until", "ingest", cwd=project.root)
    assert parse_yaml(path.read_bytes(), "")["stages"]["ingest"]["deps"] == ["notes.txt", "videos"]
    assert "# mine" in path.read_text()


def splits_of(project):
    return dict(library.open(project.root).videos[["subject", "split"]].values)


@pytest.mark.parametrize("listed", [False, True])
def test_many_removals_stop_the_run_and_those_who_return_keep_their_split(copy_of_finished, tmp_path, listed):
    project, table = Project.at(copy_of_finished), copy_of_finished / "store/splits.csv"
    if listed:
        rows = (f"bona_fide/{name}/{name}-at-home.mp4,{name},live\n" for name in PEOPLE)
        (project / "data/videos.csv").write_text("".join(["path,subject,label\n", *rows]))
    table.write_text(table.read_text().replace(",train", ",test"))  # which no draw would give
    run_stages(project, "ingest")
    splits, before = splits_of(project), digests(project / "store")
    for name in PEOPLE[:3]:
        (project / "data/bona_fide" / name).rename(tmp_path / name)
    with pytest.raises(PadflowError, match=r"(?s)3 of the 5 videos.*ada-at-home.*cyd-at-home.*--accept-removals"):
        run_stages(project, "ingest")
    assert digests(project / "store") == before
    padflow("run", "--until", "ingest", "--accept-removals", cwd=project.root)
    assert list(library.open(project.root).videos.query("status == 'ok'").subject) == PEOPLE[3:]
    for name in PEOPLE[:3]:
        (tmp_path / name).rename(project / "data/bona_fide" / name)
    run_stages(project, "ingest")
    assert splits_of(project) == splits


def test_renaming_a_dataset_and_its_folders_moves_nobody_and_removes_nothing(copy_of_finished):
    project, table = Project.at(copy_of_finished), copy_of_finished / "store/splits.csv"
    table.write_text(table.read_text().replace(",train", ",test"))
    run_stages(project, "ingest")
    splits = splits_of(project)
    (project / "data/bona_fide").rename(project / "data/live")
    change(project, "datasets={lab: {path: data}}")
    assert run_stages(project, "ingest") == {"ingest": []}
    assert splits_of(project) == splits
    assert "main" not in table.read_text()


def test_a_clone_that_draws_other_splits_than_were_recorded_says_so(copy_of_finished, tmp_path):
    table = copy_of_finished / "store/splits.csv"
    table.write_text(table.read_text().replace(",train", ",test"))
    update(Project.at(copy_of_finished), ["ingest"])
    commit_all(copy_of_finished, "Test more")
    call("git", "clone", "--quiet", copy_of_finished, tmp_path / "clone")
    shutil.copytree(copy_of_finished / "data", tmp_path / "clone/data")
    assert "differ from those that dvc.lock records" in padflow("ingest", cwd=tmp_path / "clone")


def test_the_handoff_key_and_log_survive_git_clean(copy_of_finished, finished, tmp_path):
    project = Project.at(copy_of_finished)
    first = library.open(hand_off(project, tmp_path / "first")).videos.subject
    call("git", "clean", "-xdfq", cwd=project.root)
    for folder in ("data", "store", "reports"):
        shutil.copytree(finished / folder, project / folder, dirs_exist_ok=True)
    assert set(library.open(hand_off(project, tmp_path / "second")).videos.subject) == set(first)
    assert f"the past handoff {tmp_path / 'first'}" in padflow("forget", "ada", cwd=project.root)
