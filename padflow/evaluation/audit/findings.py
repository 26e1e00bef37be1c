"""The result of one audit check."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Final, Literal

from pydantic import Field

from padflow.evaluation.results import Number, Record

FLAGGED: Final = "flagged"
EXPECTED: Final = "expected"  # a cue was found, and the simulator puts it there on purpose
PASSED: Final = "passed"
TOO_LITTLE_DATA: Final = "too_little_data"
NOT_APPLICABLE: Final = "not_applicable"

Verdict = Literal["flagged", "expected", "passed", "too_little_data", "not_applicable"]


class Finding(Record):
    check: str
    attacks: str = ""
    """real or simulated, for a check that looks at each kind apart"""
    verdict: Verdict
    text: str
    """in plain words, naming no subject or file"""
    figures: Mapping[str, str | int | Number] = Field(default_factory=dict)
    examples: list[dict[str, str]] = Field(default_factory=list)
    """the pairs of duplicates, by file name, which only the gallery may show"""

    @property
    def name(self) -> str:
        return f"{self.check}_{self.attacks}" if self.attacks else self.check


class Audit(Record):
    findings: list[Finding]


def read_findings(paths: Iterable[Path]) -> list[Finding]:
    return [finding for path in paths for finding in Audit.model_validate_json(path.read_bytes()).findings]
