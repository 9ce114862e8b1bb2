"""The best seat at a table, by the cheapest method that settles it."""

import numpy as np

_RISK = 0.01
_BETS = 0.5 ** np.arange(1, 21)


def most_gained(leads: np.ndarray, squares: np.ndarray, games: int) -> np.ndarray:
    """The most by which each seat's true chance may exceed the leader's, at 99% confidence.

    In one game, let X be the leader's score less another seat's, from -1 to 1. `leads` holds each
    seat's sum of X over the games, and `squares` its sum of X**2. The leader's own entry is moot.

    For 0 < b < 1 and c = -log(1 - b) - b, exp(b X - c X**2) <= 1 + b X. So if the other seat is
    better by d, exp(b (sum X + d games) - c sum X**2) is a supermartingale that starts at 1. By
    Ville's inequality it *ever* reaches 1/risk with chance at most risk, however often we look.
    Only the bound on the truly best seat has to hold, so the risk is shared among the seats that
    might lead it, and among the values of b.
    """
    risk = _RISK / (len(_BETS) * max(1, len(leads) - 1))
    penalties = -np.log1p(-_BETS) - _BETS
    margins = ((np.outer(squares, penalties) - np.log(risk)) / _BETS).min(axis=1)
    return (margins - leads) / games
