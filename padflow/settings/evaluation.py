"""Settings of the evaluate stage."""

from pydantic import PositiveInt

from padflow.settings.section import Section


class EvaluationSettings(Section):
    bootstrap: PositiveInt = 1000
    """resamples of the subjects behind each interval"""
    permuted_labels: bool = True
    """the audit trains the best model again, briefly, on permuted labels"""
