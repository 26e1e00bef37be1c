"""Follows the manual, so that it stays true.

A page's shell and Python blocks run in order in one shell. A tutorial starts in an empty folder, and a reference page
beside the project that the third tutorial makes. YAML blocks are read as settings, and plug-ins go through the
pipeline. Any other block must be named below.
"""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest

import padflow as library
from padflow.settings import Settings
from padflow.settings.file import parse_yaml, validate, with_overrides
from tests.projects import SMALL, call, once, padflow, sample, wait_for
from tests.stages import make_project, run_stages

ROOT = Path(__file__).parents[1]
PAGES = {name: ROOT / f"{name}.md" for name in ("README", "CHANGELOG")}
PAGES |= {path.relative_to(ROOT / "docs").as_posix()[:-3]: path for path in sorted((ROOT / "docs").rglob("*.md"))}
FENCED = re.compile(r"^ *(```+|~~~+)([^\n]*)\n(.*?)^ *\1$", re.DOTALL | re.MULTILINE)

# Blocks are named by how they begin. These take too long to run, so their commands are only checked.
NOT_RUN = (
    "make demo",
    "make benchmarks",
    "python -m benchmarks.real_attacks",
    "padflow pretrain",
    "python -m benchmarks.realism",
    "python -m benchmarks.calibration",
)
# Pictures of files and output, each of which a test below compares with the product.
SHOWN = {
    "tree": "data/bona_fide/",
    "table": "path,subject,",
    "splits": "dataset,draw,",
    "scores": "claimed_id,",
    "decision": '{"frame"',
}
# Equations, with nothing to run.
FIGURES = ["L(x) ="]
# tests/flows/test_prefect.py deploys a flow in this way, on a real server, and
# tests/live/test_small_install.py makes this install.
TESTED_ELSEWHERE = ("# deploy.py", "pip install -r requirements-serve.txt")
ASK_THE_SCHEDULE = "env $(cat"


class Block(NamedTuple):
    page: str
    language: str
    code: str


BLOCKS = [Block(page, *found[1:]) for page, path in PAGES.items() for found in FENCED.findall(path.read_text())]
YAML = [block for block in BLOCKS if block.language == "yaml"]
PLUGINS = [block for block in BLOCKS if block.code.startswith("# plugins/")]
EXAMPLES = [
    block
    for block in BLOCKS
    if block.language in ("sh", "console", "python")
    and block not in PLUGINS
    and not block.code.startswith(NOT_RUN + TESTED_ELSEWHERE)
]
PAGES_WITH_OWN_TEST = {"README", "live", *(page for page in PAGES if page.startswith("tutorials/"))}


def block_of(start):
    (block,) = [block for block in BLOCKS if block.code.startswith(start)]
    return block


def prose(page):
    return FENCED.sub("", PAGES[page].read_text())


def steps(page):
    blocks = [block for block in EXAMPLES if block.page == page and not block.code.startswith(ASK_THE_SCHEDULE)]
    return [f"python <<'END'\n{code}END\n" if language == "python" else code for _, language, code in blocks]


def shell(*codes):
    assert codes
    return ["bash", "-euxo", "pipefail", "-c", "".join(codes)]


def follow(page, folder, **options):
    return call(*shell(*steps(page)), cwd=folder, **options).stdout


@pytest.fixture(scope="session")
def example(common_folder):
    """A folder with `clips` and the finished project `study`, as the third tutorial makes them. Do not change it."""

    def make(folder):
        folder.mkdir()
        call(*shell(steps("tutorials/schedule")[0]), cwd=folder)

    return once(common_folder / "example", make)


@pytest.fixture
def beside_example(example, tmp_path):
    return shutil.copytree(example, tmp_path / "work", symlinks=True)


@pytest.fixture(scope="session")
def demo(common_folder):
    """A folder as `make demo` leaves it, with what that printed. Do not change it."""

    def make(folder):
        folder.mkdir()
        (folder / "printed").write_text(padflow("demo", "demo", cwd=folder))

    return once(common_folder / "with-demo", make)


def test_every_block_is_checked():
    checked = [*EXAMPLES, *YAML, *PLUGINS, *map(block_of, [*NOT_RUN, *SHOWN.values(), *FIGURES, *TESTED_ELSEWHERE])]
    assert [block for block in BLOCKS if block not in checked] == []


@pytest.mark.parametrize("page", sorted({block.page for block in EXAMPLES} - PAGES_WITH_OWN_TEST))
def test_the_examples_of_a_page_work(page, beside_example):
    follow(page, beside_example)


def test_the_demo_ends_in_a_report_that_says_what_it_is(demo):
    report = Path((demo / "printed").read_text().splitlines()[-1])
    assert report == demo / "demo/reports/index.html"
    assert "They show only that the pipeline works" in report.read_text()
    results = json.loads(report.with_name("metrics.json").read_text())["results"]
    assert set(results["main"]["simulated"]["models"]) == {"robust", "summary-gru", "em"}
    assert set(library.open(demo / "demo").videos.query("variant != 'bitrate'").status) == {"ok"}
    lowest = pd.read_csv(report.with_name("plots") / "bitrate.csv").query("target_kbps == 10")
    assert (lowest.hter - lowest.source_hter).max() > 0.1
    verdicts = re.findall(r"^demo/(\w+)\.jpg,0\.\d+,(\w+),", (demo / "printed").read_text(), re.MULTILINE)
    assert verdicts == [("photo", "bona_fide"), ("replay", "attack")]


def test_the_demos_model_scores_and_watches_as_shown(demo, tmp_path):
    printed = follow("live", shutil.copytree(demo, tmp_path / "work", symlinks=True))
    decisions = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
    assert [decision["frame"] for decision in decisions] == [31, 46]
    assert list(decisions[0]) == list(json.loads(block_of(SHOWN["decision"]).code))


def test_the_readme_scores_a_photo(demo, tmp_path):
    (tmp_path / "demo").symlink_to(demo / "demo")
    (tmp_path / ".venv").symlink_to(sys.prefix)
    assert re.search(r"^demo/photo.jpg,0\.\d+,bona_fide,", follow("README", tmp_path), re.MULTILINE)


def test_the_first_tutorial_ends_in_a_detector_that_tells_a_replay(tmp_path):
    verdicts = re.findall(r"(\w+)\.mp4,0\.\d+,(\w+),", follow("tutorials/train", tmp_path))
    assert verdicts == [("clip", "bona_fide"), ("replay", "attack")]
    assert {"index.html", "inventory.html"} <= {path.name for path in (tmp_path / "detector/reports").iterdir()}


def test_the_second_tutorial_ends_in_a_cross_dataset_table(tmp_path):
    printed = follow("tutorials/cross-dataset", tmp_path)
    table = printed[printed.index(r"\begin{tabular}") : printed.index(r"\end{tabular}")]
    assert all(word in table for word in ("lab-a", "lab-b", "pretrained", "lbp", "sbp", "HTER", "TPR"))
    assert "test_eer" in (tmp_path / "paper/reports/tables/cross-dataset-simulated-targets.csv").read_text()


def test_the_third_tutorial_schedules_a_project_and_hands_it_on(tmp_path):
    make, start, *rest = steps("tutorials/schedule")
    call(*shell(make), cwd=tmp_path)
    secret = tmp_path / "study/.padflow/prefect.env"
    # `wait` keeps the shell until the schedule, which gets the same signal, has stopped.
    with subprocess.Popen(shell("trap wait TERM\n", start), cwd=tmp_path, start_new_session=True) as schedule:
        try:
            wait_for(lambda: schedule.poll() is not None or (secret.exists() and secret.read_text()))
            call(*shell(block_of(ASK_THE_SCHEDULE).code), cwd=tmp_path)
            assert schedule.poll() is None
        finally:
            if schedule.poll() is None:
                os.killpg(schedule.pid, signal.SIGTERM)
    assert "1 new (bona_fide/padflow-sample-10/clip.mp4)" in call(*shell(*rest), cwd=tmp_path).stdout
    assert any((tmp_path / "storage").rglob("*.dir"))
    assert (tmp_path / "theirs/reports/index.html").exists()


def test_the_fourth_tutorial_gets_one_score_from_python_and_from_the_service(tmp_path, program):
    program("curl")
    printed = follow("tutorials/deploy", tmp_path)
    verdict, score = re.search(r"^(bona_fide|attack) (0\.\d+) \[", printed, re.MULTILINE).groups()
    served = json.loads(re.search(r'{"score".*}', printed)[0])
    assert (served["verdict"], served["score"]) == (verdict, pytest.approx(float(score), abs=1e-6))


def test_the_plugins_go_through_the_pipeline(samples, tmp_path):
    names = {kind: [] for kind in ("datasets", "variants", "features", "models")}
    for block in PLUGINS:
        path = tmp_path / re.match(r"# (\S+\.py)", block.code)[1]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(block.code)
        names[path.parent.name].append(path.stem.replace("_", "-"))
    (kind,) = names["datasets"]
    project = make_project(
        tmp_path,
        *SMALL,
        "training.max_steps=10",
        f"datasets.main.kind={kind}",
        f"variants.extra={names['variants']}",
        f"features.extra={names['features']}",
        f"models={names['models']}",
    )
    (tmp_path / "data").mkdir()
    for number, person in enumerate(["ada", "ben", "cyd"], 1):
        shutil.copy(sample(samples, number), tmp_path / f"data/{person}_live.mp4")
    run_stages(project, "ingest", "variants", "features", "train", "evaluate")

    store = library.open(tmp_path)
    assert set(store.videos.status) == {"ok"}
    ada = store.videos.query("subject == 'ada'").set_index("variant").video_id
    raw, dimmed = (store.table(ada[variant], "brightness").level.mean() for variant in ("raw", "dimmed"))
    assert raw > 50
    assert dimmed == pytest.approx(raw / 2, abs=2)
    scores = pd.read_parquet(tmp_path / "store/scores/scores.parquet").dropna(subset="score")
    assert set(scores.model) == set(names["models"])


@pytest.mark.parametrize("block", YAML, ids=lambda block: block.page)
def test_settings_are_valid(block):
    own_and_casia = parse_yaml(block_of("datasets:").code, "datasets.md")  # which protocols.md goes on to use
    validate(own_and_casia | parse_yaml(block.code, block.page), block.page)


def check_command(line):
    """Its program and subcommand exist, and know its options and settings."""
    words = shlex.split(line, comments=True)
    if words[0] == "make":
        call("make", "--dry-run", *words[1:], cwd=ROOT)
        return
    usage = call(*words[: 3 if words[0] == "python" else 2], "--help", cwd=ROOT).stdout
    assert {word for word in words if word.startswith("--")} <= set(re.findall(r"--[\w-]+", usage)), line
    with_overrides(Settings(), [value for option, value in pairwise(words) if option == "--set"])


@pytest.mark.parametrize("start", NOT_RUN)
def test_commands_that_take_too_long_are_sound(start, shared):
    code = block_of(start).code
    for line in code.replace("\\\n", "").splitlines():
        check_command(line)
    for path in re.findall(r"\.\./shared/(\S+)", code):
        assert (shared / path).exists()


@pytest.mark.parametrize("page", sorted(set(PAGES) - {"CHANGELOG"}))  # which names what is gone
def test_commands_and_keys_named_in_sentences_exist(page):
    for command in set(re.findall(r"`(padflow [^`]+)`", prose(page))):
        check_command(command)
    for key in re.findall(r"`((?:ingest|variants|features|training|evaluation|execution)\.[\w.]+)", prose(page)):
        section = Settings().recipe()
        for name in key.split("."):
            assert name in section, key
            section = section[name]


def test_the_layouts_shown_are_read(tmp_path):
    table = block_of(SHOWN["table"]).code
    listed = [f"listed/{row.partition(',')[0]}" for row in table.splitlines()[1:]]
    for path in [*block_of(SHOWN["tree"]).code.split(), *listed]:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).touch()
    (tmp_path / "listed/videos.csv").write_text(table)
    for folder in ("data", "listed"):
        padflow("init", f"from-{folder}", "--data", folder, cwd=tmp_path)


def test_the_score_file_shown_is_read(tmp_path):
    (tmp_path / "dev.csv").write_text(block_of(SHOWN["scores"]).code)
    assert "Threshold 0.58," in padflow("metrics", "--dev", tmp_path / "dev.csv")


def test_the_store_is_as_described(example):
    def without_subjects(text):
        return {line.rsplit(",", 2)[0] for line in text.splitlines()}

    store, named = example / "study/store", set(re.findall(r"`([^`]+)`", prose("store")))
    assert without_subjects((store / "splits.csv").read_text()) == without_subjects(block_of(SHOWN["splits"]).code)
    assert {path.name for path in store.iterdir()} <= named
    assert set(library.open(store.parent).videos) <= named


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"]*)#?([^)"]*)', prose(page)):
        target = PAGES[page].parent / file if file else PAGES[page]
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", FENCED.sub("", target.read_text()), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
