"""Set-up shared by the tests and the doctests."""

import matplotlib
import matplotlib.pyplot as plt
import pytest
from hypothesis import settings

# Not through MPLBACKEND, which the notebooks' kernels would inherit.
matplotlib.use("Agg")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")
