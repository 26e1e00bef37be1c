"""Settings of the train stage."""

from pydantic import PositiveInt

from padflow.settings.section import Section


class TrainingSettings(Section):
    seeds: PositiveInt = 1
    """how many times each model is trained, from different seeds"""
