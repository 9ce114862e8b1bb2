"""Charts and diagrams. Each takes `ax=None` and returns the Axes; none shows or saves."""

from lcrlib.plots._charts import chip_wave, game_length, game_trace, win_probability
from lcrlib.plots._diagrams import chain_graph, outcomes, round_table

__all__ = [
    "chain_graph",
    "chip_wave",
    "game_length",
    "game_trace",
    "outcomes",
    "round_table",
    "win_probability",
]
