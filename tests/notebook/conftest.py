"""Fixtures for the tests that run whole notebooks."""

from unittest.mock import patch

import matplotlib.pyplot as plt
import pytest

from lcrlib import notebook as nb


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


@pytest.fixture
def briefly(monkeypatch):
    """Shorten the wave and the live odds, which at a large table are most of notebook 07."""
    monkeypatch.setattr("lcrlib.notebook._analysis._LIVE_SECONDS", 0.2)
    wave = nb.wave
    monkeypatch.setattr(nb, "wave", lambda game, turns, **options: wave(game, turns=2, **options))
