"""Fixtures for the tests that run whole notebooks."""

from unittest.mock import patch

import matplotlib.pyplot as plt
import pytest


@pytest.fixture(scope="module")
def sketches():
    """Draw each figure once, small and with no layout. nbval draws them in full."""
    savefig = plt.Figure.savefig

    def sketch(figure, file, format, **options):
        if format == "png":
            figure.set_layout_engine("none")
            savefig(figure, file, format="png", dpi=20)

    with patch.object(plt.Figure, "savefig", sketch):
        yield
