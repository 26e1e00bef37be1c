"""Ties each algorithm's pinned output to its number in `padflow/core/versions.py`."""

import pytest

from padflow.core.versions import ALGORITHMS


def assert_pinned(algorithm, output, pins, **tolerance):
    """Compare `output` with `pins[the algorithm's number]`. `tolerance` is `abs` or `rel`, as for `pytest.approx`."""
    __tracebackhide__ = True
    number = ALGORITHMS[algorithm]
    name = f'ALGORITHMS["{algorithm}"]'
    if max(pins) != number:
        pytest.fail(f"{name} is {number}, but the newest pin is for {max(pins)}. Add the pin {number}: {output!r}")
    if output != _within(pins[number], tolerance):
        pytest.fail(
            f"The output of {algorithm} has changed.\n  pinned: {pins[number]!r}\n  now:    {output!r}\n"
            f"If that is intended, raise {name} to {number + 1} in padflow/core/versions.py and add a pin for "
            f"{number + 1}. Do not edit the pin for {number}: projects would keep results made by the old code."
        )


def _within(pin, tolerance):
    if isinstance(pin, dict):
        return {key: _within(value, tolerance) for key, value in pin.items()}
    return pytest.approx(pin, **tolerance) if tolerance else pin
