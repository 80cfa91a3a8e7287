"""Tells the user how far a long call has come."""

import sys
import time
import weakref
from collections.abc import Callable
from typing import NamedTuple


class Progress(NamedTuple):
    """`step` is "solving" or "searching", with a running estimate of the residual; or else a step of a
    factorisation, with the `share` of it that is done. What does not apply is NaN."""

    step: str
    iterations: int
    residual: float
    share: float


ProgressOption = bool | Callable[[Progress], object]
Report = Callable[[str, int, float, float], None]


class Reporter:
    """For `progress=True`, it rewrites one line on stderr, and ends that line as a context manager."""

    def __init__(self, progress: ProgressOption) -> None:
        self._progress = progress
        self._shown_at: float | None = None
        self._line = ""

    @property
    def report(self) -> Report | None:
        """It does not keep the reporter alive, since the collector cannot see what C++ holds."""
        return weakref.proxy(self) if self._progress else None

    def settings(self, is_on_gpu: bool) -> dict[str, str]:
        """Each call of a monitor waits for a GPU, so Ctrl-C alone is looked for less often."""
        return {"monitor_interval": "32"} if is_on_gpu and not self._progress else {}

    def __call__(self, step: str, iterations: int, residual: float, share: float) -> None:
        if callable(self._progress):
            self._progress(Progress(step, iterations, residual, share))
            return
        self._line = (
            f"{step}: {share:.0%}" if share >= 0 else f"{step}: iteration {iterations}, residual {residual:.2e}"
        )
        if self._shown_at is None or time.monotonic() - self._shown_at > 0.2:
            self._show(end="")
            self._shown_at = time.monotonic()

    def _show(self, end: str) -> None:
        print(f"\r{self._line:<50}", end=end, file=sys.stderr, flush=True)

    def __enter__(self) -> None:
        self._shown_at = None

    def __exit__(self, *failure: object) -> None:
        if self._shown_at is not None:
            self._show(end="\n")
