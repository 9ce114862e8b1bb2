"""What the paper prints, exactly as printed, and a verdict on each value.

The values are from Benjamin Richeson and David Richeson, "What's the Best Seat in the Game Left,
Center, Right?", arXiv:2407.05069v2.
"""

from lcrlib.paper._printed import GAMES, compare, printed_values, table, value

__all__ = ["GAMES", "compare", "printed_values", "table", "value"]
