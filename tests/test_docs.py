"""Follows the manual: runs each page's `sh` and `python` blocks, in order."""

import json
import re
import sys
from pathlib import Path

import pytest

import padflow as library
from tests.projects import add_video, call, padflow, sample
from tests.stages import make_project, run_stages

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("pages", [("running", "store", "handoff", "forget"), ("reproduce",)], ids="+".join)
def test_the_commands_of_these_pages_work(pages, tmp_path):
    for page in pages:
        blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "docs" / f"{page}.md").read_text(), re.DOTALL)
        assert blocks
        steps = (code if kind == "sh" else f"{sys.executable} <<'END'\n{code}END\n" for kind, code in blocks)
        call("bash", "-eux", "-c", "".join(steps), cwd=tmp_path)


def test_links_between_pages_lead_somewhere():
    for page in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_demo_ends_in_a_report_that_says_what_it_is(tmp_path):
    report = Path(padflow("demo", tmp_path / "demo").splitlines()[-1])
    assert report == tmp_path / "demo/reports/index.html"
    assert "They show only that the pipeline works" in report.read_text()
    results = json.loads(report.with_name("metrics.json").read_text())["results"]
    assert set(results["main"]["simulated"]["models"]) == {"summary-gru", "em"}
    assert set(library.open(tmp_path / "demo").videos.status) == {"ok"}


def test_the_example_variant_works(samples, tmp_path):
    project = make_project(
        tmp_path, "variants={replay: {per_video: 0}, bitrate: {kbps: []}, extra: [dimmed]}", "models=[]"
    )
    (project / "plugins/variants").mkdir(parents=True)
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.DOTALL)[1]
    (project / "plugins/variants/dimmed.py").write_text(code)
    add_video(tmp_path, "ada", sample(samples, 1))
    run_stages(project, "ingest", "variants", "features")
    store = library.open(tmp_path)
    raw, dimmed = (store.summary(video_id).mean() for video_id in store.videos.video_id)
    assert dimmed == pytest.approx(raw / 2, abs=2)
