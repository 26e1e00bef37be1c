"""A motion meter and a padflow watcher on the same frames, as an activity recogniser and its guard would be.

python examples/beside_another_consumer.py BUNDLE VIDEO
python examples/beside_another_consumer.py BUNDLE 0        # a camera
"""

import sys

import cv2
import numpy as np

import padflow


class MotionMeter:
    """Stands for your application."""

    def __init__(self) -> None:
        self.motion = 0.0
        self._previous: np.ndarray | None = None

    def push(self, rgb: np.ndarray) -> None:
        small = cv2.resize(rgb, (160, 90), interpolation=cv2.INTER_AREA)
        if self._previous is not None:
            self.motion += 0.1 * (cv2.absdiff(small, self._previous).mean() - self.motion)
        self._previous = small


def main(bundle: str, source: str) -> None:
    watcher, meter = padflow.Watcher(bundle), MotionMeter()
    capture = cv2.VideoCapture(int(source) if source.isdigit() else source)
    if not capture.isOpened():
        sys.exit("The video or camera cannot be opened.")

    def report(decisions: list) -> None:
        for decision in decisions:
            alert = "  ALERT: do not trust this person's activity" if decision.alert else ""
            print(
                f"frame {decision.frame}: track {decision.track} is {decision.state}, motion {meter.motion:.2f}{alert}"
            )

    while (bgr := capture.read()[1]) is not None:
        rgb = cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
        meter.push(rgb)
        report(watcher.push(rgb))  # with boxes of your own: watcher.push(rgb, heads=[(x, y, width, height)])
    report(watcher.finish())


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
