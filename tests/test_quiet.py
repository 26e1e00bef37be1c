"""The terminal shows padflow's own lines and nothing else. `make test-newest` runs this on the newest releases."""

import re

import pytest

from tests.projects import new_project, padflow, sample

SETTINGS = ["models=[lbp, em, robust]", "training.max_steps=2", "training.robust.pairs=8", "evaluation.bootstrap=20"]
STAGE = r"(ingest|variants|features|train|evaluate|report)\b.*"
REMARK = r"  [A-Z0-9].*"


@pytest.fixture(autouse=True)
def _ordinary_exit(monkeypatch):
    """Without `tests/startup`, which would hide what a finaliser prints."""
    monkeypatch.delenv("PYTHONPATH")


def noise(printed, *expected):
    """The lines that match none of the patterns."""
    return [line for line in printed.splitlines() if not any(re.fullmatch(pattern, line) for pattern in expected)]


def test_init_prints_no_noise(tmp_path):
    printed = padflow("init", "study", cwd=tmp_path)
    assert noise(printed, "Made a project .*", "Put videos .*", "Then: .*", "Add --until .*") == []


def test_run_export_and_score_print_no_noise(samples, tmp_path):
    project = new_project(tmp_path / "study", samples, *SETTINGS)
    assert noise(padflow("run", cwd=project), STAGE, REMARK, r"\S+ accepts .*", r".*index\.html") == []
    assert (project / "reports/index.html").is_file()

    bundle = tmp_path / "bundle"
    assert noise(padflow("export", "em", bundle, cwd=project), ".*bundle", "Its attacks were simulated.*") == []

    for model in ("em", bundle):
        printed = padflow("score", model, sample(samples, 6), "--out", "-", cwd=project)
        table = ("path,score,verdict.*", r".*clip\.mp4,0\.\d+,(bona_fide|attack).*")
        assert (
            noise(printed, *table, "em was trained on simulated .*", "Only the first .*", "1 (bona_fide|attack)") == []
        )
