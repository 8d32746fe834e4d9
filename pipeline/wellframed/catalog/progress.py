"""How far a run has got: a bar on a terminal, and otherwise a log line now and then."""

import logging
import sys
import time
from datetime import timedelta

from tqdm import tqdm

LOG_SECONDS = 30.0

logger = logging.getLogger(__name__)


class Progress:
    def __init__(self, run: str, total: int) -> None:
        self._run, self._total, self._done = run, total, 0
        self._bar = tqdm(total=total, unit="photo", leave=False, disable=not sys.stderr.isatty())
        self._logged = time.monotonic()

    def update(self, photos: int, work_seconds: float) -> None:
        self._done += photos
        self._bar.update(photos)
        if time.monotonic() - self._logged < LOG_SECONDS:
            return
        self._logged, rate = time.monotonic(), self._done / work_seconds
        left = round((self._total - self._done) / rate)
        counts = {"done": self._done, "to_do": self._total, "seconds_left": left}
        logger.info(
            "%s of %s photos done, %.1f a second; about %s left.",
            *(f"{self._done:,}", f"{self._total:,}", rate, timedelta(seconds=left)),
            extra={"fields": {"event": "progress", "run": self._run} | counts},
        )

    def close(self) -> None:
        self._bar.close()
