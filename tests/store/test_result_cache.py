import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from padflow.core.errors import PadflowError
from padflow.core.project import FEATURES
from padflow.stages.table import STAGES
from padflow.store.digests import Digests
from padflow.store.result_cache import Result, ResultCache
from tests.stages import make_project


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path)


def reopened(project, digests=None):
    return ResultCache(project, "features", STAGES["features"].outs, digests or Digests(project), retry=True)


def record(project, cache, key):
    path = project / FEATURES / "x" / key
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(key)
    cache.record(key, Result({"name": key}, [f"{FEATURES}/x/{key}"]))
    return path


def test_results_survive_a_kill_that_cuts_the_journal_short(project):
    record(project, reopened(project), "a")
    with (project.state_dir / "journal" / "features.jsonl").open("a") as journal:
        journal.write('\n["b", {"fac')
    record(project, reopened(project), "c")
    assert [key in reopened(project) for key in "abc"] == [True, False, True]


def test_publishing_prunes_what_was_not_asked_for(project):
    cache = reopened(project)
    kept, dropped = record(project, cache, "a"), record(project, cache, "b")
    assert cache["a"].facts == {"name": "a"}
    cache.publish({})
    assert (kept.exists(), dropped.exists()) == (True, False)
    assert [key in reopened(project) for key in "ab"] == [True, False]


def test_a_change_that_keeps_size_and_time_is_noticed(project):
    digests = Digests(project)
    path = record(project, reopened(project, digests), "a")
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_text("z")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "a" not in reopened(project, digests)


def test_only_a_final_failure_is_remembered(project):
    cache = reopened(project)
    cache.record("corrupt", Result(error="no frame decodes"))
    cache.record("killed", Result(error="its worker died", retry=True))
    assert [cache[key].error for key in ("corrupt", "killed")] == ["no frame decodes", "its worker died"]
    cache.publish({})
    assert [key in reopened(project) for key in ("corrupt", "killed")] == [True, False]


def test_a_store_of_a_later_format_is_refused_rather_than_rebuilt(project):
    (project / FEATURES).mkdir(parents=True)
    pq.write_table(pa.table({"a": [1]}, metadata={"padflow_format": "99"}), project / FEATURES / "receipts.parquet")
    with pytest.raises(PadflowError, match=r"format 99.*Upgrade"):
        reopened(project)
