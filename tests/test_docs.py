"""Follows the manual: runs each page's `sh` and `python` blocks, in order."""

import json
import re
import sys
from pathlib import Path

import pytest

import padflow as library
from tests.projects import call, padflow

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
    assert re.search("sample clips.*pipeline works", report.read_text(), re.DOTALL)
    results = json.loads(report.with_name("metrics.json").read_text())["results"]
    assert set(results["main"]["simulated"]["models"]) == {"summary-gru", "em"}
    assert set(library.open(tmp_path / "demo").videos.status) == {"ok"}
