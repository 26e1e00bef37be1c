import re

import pytest

from padflow.core.versions import ALGORITHMS
from tests.pins import assert_pinned


def test_a_changed_output_asks_for_a_new_number_and_a_new_pin(monkeypatch):
    monkeypatch.setitem(ALGORITHMS, "example", 1)
    assert_pinned("example", {"a": [1.05]}, {1: {"a": [1.0]}}, abs=0.1)
    with pytest.raises(pytest.fail.Exception, match=r'raise ALGORITHMS\["example"\] to 2 .* add a pin for 2'):
        assert_pinned("example", {"a": [1.2]}, {1: {"a": [1.0]}}, abs=0.1)


@pytest.mark.parametrize(("number", "pins"), [(2, {1: "same"}), (1, {1: "same", 2: "same"})])
def test_the_number_and_the_newest_pin_must_agree(monkeypatch, number, pins):
    monkeypatch.setitem(ALGORITHMS, "example", number)
    with pytest.raises(pytest.fail.Exception, match=f"is {number}, but the newest pin is for {max(pins)}"):
        assert_pinned("example", "same", pins)


def test_every_algorithm_has_a_pin(pytestconfig):
    code = "".join(path.read_text(encoding="utf-8") for path in (pytestconfig.rootpath / "tests").rglob("test_*.py"))
    assert set(re.findall(r'assert_pinned\(\s*"(\w+)"', code)) - {"example"} == set(ALGORITHMS)
