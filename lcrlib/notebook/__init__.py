"""What the notebooks share: parameters, display, saved results and the choice of engine."""

from lcrlib._engines._compare import beats, best_and_worst, method, percentile, seat_list, stderr
from lcrlib._engines.simulation._stacks import simulate_chips
from lcrlib._support._typed import ParameterError
from lcrlib.notebook._analysis import (
    lengths,
    live_odds,
    odds,
    solve_seconds,
    wave,
    without_sampling,
)
from lcrlib.notebook._atlas import atlas
from lcrlib.notebook._display import dollars, marked, say, show, verdict
from lcrlib.notebook._run import Run, start

__all__ = [
    "ParameterError",
    "Run",
    "atlas",
    "beats",
    "best_and_worst",
    "dollars",
    "lengths",
    "live_odds",
    "marked",
    "method",
    "odds",
    "percentile",
    "say",
    "seat_list",
    "show",
    "simulate_chips",
    "solve_seconds",
    "start",
    "stderr",
    "verdict",
    "wave",
    "without_sampling",
]
