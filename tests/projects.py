"""Real projects, driven through the installed commands as a user would."""

import hashlib
import shutil
import subprocess
import time

from filelock import FileLock

from padflow.core.records import SAMPLE_SUBJECT_PREFIX
from padflow.settings.file import load_settings, render, with_overrides

# As little work as still goes through every stage.
SMALL = ["ingest.max_seconds=0.25", "variants.replay.per_video=1", "variants.bitrate.kbps=[200]", "models=[lbp]"]
PEOPLE = ["ada", "ben", "cyd", "dee", "eli"]


def call(*command, cwd=None, ok=True, **options):
    """Run a command, and return it with both streams in `.stdout`."""
    done = subprocess.run(
        [str(word) for word in command], cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
    assert (done.returncode == 0) == ok, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done


def padflow(*arguments, **options):
    return call("padflow", *arguments, **options).stdout


def dvc(*arguments, **options):
    return call("dvc", *arguments, **options).stdout


def commit_all(folder, message):
    call("git", "add", "--all", cwd=folder)
    call("git", "commit", "--quiet", "--message", message, cwd=folder)


def change(project, *assignments):
    project.params.write_text(render(with_overrides(load_settings(project.params), assignments)))


def sample(samples, number):
    return samples / "bona_fide" / f"{SAMPLE_SUBJECT_PREFIX}{number:02d}" / "clip.mp4"


def add_video(project, person, source):
    path = project / "data" / "bona_fide" / person / f"{person}-at-home.mp4"
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, path)
    return path


def new_project(folder, samples, *assignments):
    """Five people, nothing computed yet."""
    padflow("init", folder, *(word for assignment in [*SMALL, *assignments] for word in ("--set", assignment)))
    for number, person in enumerate(PEOPLE, 1):
        add_video(folder, person, sample(samples, number))
    return folder


def once(folder, make):
    """`make(folder)` in whichever pytest-xdist worker asks first."""
    with FileLock(folder.with_suffix(".lock")):
        if not folder.with_suffix(".done").exists():
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            folder.with_suffix(".done").touch()
    return folder


def digests(folder):
    """Of every file under a folder, by relative path."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return found
