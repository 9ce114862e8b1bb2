"""Monte Carlo: cut a run into seeded chunks, play them anywhere, and add the tallies."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from functools import partial
from itertools import islice
from math import log, nan
from numbers import Integral
from threading import Event
from typing import Any

import numpy as np
import pandas as pd

from lcrlib._engines.simulation import _lockstep
from lcrlib._engines.simulation._general import Crowd, Tally, play_records, tally_records
from lcrlib._limits import MAX_GAMES, cores, whole
from lcrlib._protocol import Rules, first_of
from lcrlib._results import Simulation, by_seat
from lcrlib._rules import Game, Opening, State, first_state, house_rules, view_of
from lcrlib._support._progress import progress

# Changing the first three changes which games a seed gives.
_CHUNK_TURNS = 2**28
_CHUNK_GAMES = (2**11, 2**19)  # the range of the largest chunk
_SLOWER = 32  # the general loop's chunks are this many times smaller
_TURNS_PER_CALL = 2**14  # in every lane, between looks at the stop signal
_IN_FLIGHT = 64  # on a caller's executor, whose size cannot be asked for


def seed_from(rng: Any) -> int:
    """Turn anything that SPEC 7 allows as `rng` into an integer that stands for it."""
    try:
        if isinstance(rng, bool):
            raise TypeError
        generator = np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise type(error)(
            f"rng must be None, a whole number of at least 0 or a NumPy Generator; got {rng!r}"
        ) from None
    seed = getattr(generator.bit_generator.seed_seq, "entropy", None)
    # A new default_rng(n) stands for n. Drawing anyway makes its next use a different run.
    new = isinstance(seed, Integral) and (
        generator.bit_generator.state == np.random.default_rng(int(seed)).bit_generator.state
    )
    drawn = generator.integers(2**63)
    return int(seed if new else drawn)  # type: ignore[arg-type]


def rough_turns(game: Game, state: State) -> float:
    """The mean length of a game to within a small factor, for sizing work."""
    rounds = max(state.chips) / game.max_dice + log(min(sum(state.chips), game.players))
    return game.players * rounds * len(game.faces) / game.faces.count("C")


def _play_chunk(
    game: Game, state: State, games: int, seed: int, index: int, stop: Event | None
) -> Tally | None:
    """Play one chunk, or return None if `stop` is set first."""
    narrow = np.min_scalar_type(max(sum(state.chips), game.players))
    stacks = np.array(view_of(state), narrow)
    dice = _lockstep.dice_for(game.faces, game.max_dice)
    lanes = _lockstep.make_lanes(stacks, games)
    cup = _lockstep.make_cup(dice, lanes, np.random.SeedSequence(seed, spawn_key=(index,)))
    wins, lengths, rolls = (np.zeros(size, np.int64) for size in (game.players, games, 1))
    done, now, step = 0, 0, _TURNS_PER_CALL // game.players
    modified = isinstance(state, Opening)
    while done < games:
        if stop and stop.is_set():
            return None
        done = _lockstep.play_rounds(
            lanes, cup, dice, stacks, modified, (now, now + step), done, wins, lengths, rolls
        )
        now += step
    shortest = lengths.min()
    counts = np.zeros(lengths.max() - shortest + 1, np.int64)
    _lockstep.count_lengths(lengths, shortest, counts)
    seen = counts.nonzero()[0]
    return Tally(games, np.roll(wins, state.seat - 1), rolls.item(), seen + shortest, counts[seen])


def _play_house_chunk(
    game: Game, state: State, games: int, seed: int, index: int, stop: Event | None
) -> Tally | None:
    records = play_records(game, state, games, seed, index, stop)
    return None if records is None else tally_records(records, game.players)


def chunk_sizes(game: Game, state: State, games: int, *, lockstep: bool) -> Iterator[int]:
    """Cut a run into equal chunks, in a way that does not depend on who will play them."""
    # A power of two, so that the last bit of a logarithm cannot change the chunks.
    most = int(np.clip(_CHUNK_TURNS >> int(rough_turns(game, state)).bit_length(), *_CHUNK_GAMES))
    most = most if lockstep else max(1, most // _SLOWER)
    count = -(-games // most)
    if count < 64:  # with so few, an odd one out would leave the other cores idle
        count = 1 << (count - 1).bit_length()
    return (games * (i + 1) // count - games * i // count for i in range(count))


def play_chunks(
    play: Callable[[int, int, int, Event | None], Any],
    sizes: Iterator[int],
    seed: int,
    workers: int | None = None,
    executor: Executor | None = None,
) -> Generator[dict[int, Any], None, None]:
    """Several times a second, yield the chunks that have come in, by number. Few are in flight."""
    chunks = enumerate(sizes)
    flying: dict[Future, int] = {}
    with ExitStack() as cleanup:
        stop, window = None, 2 * workers if workers else _IN_FLIGHT
        if executor is None:
            workers = workers or cores()
            executor, stop, window = ThreadPoolExecutor(workers), Event(), 2 * workers
            cleanup.callback(executor.shutdown, wait=False)
            cleanup.callback(stop.set)
        cleanup.callback(lambda: [future.cancel() for future in flying])
        while True:
            for index, count in islice(chunks, window - len(flying)):
                flying[executor.submit(play, count, seed, index, stop)] = index
            if not flying:
                return
            # The timeout keeps the progress bar alive, and lets Ctrl-C through on Windows.
            ready, _ = wait(flying, timeout=0.2, return_when=FIRST_COMPLETED)
            yield {flying.pop(future): future.result() for future in ready}


def simulate(
    game: Game | Rules,
    *,
    games: int = 10**6,
    rng: Any = None,
    start: Any = None,
    workers: int | None = None,
    executor: Executor | None = None,
) -> Simulation:
    """Play many games and tally the winners and the lengths.

    The result depends on `rng`, never on `workers` or `executor`.

    Parameters
    ----------
    game : Game or Rules
    games : int
        Exactly this many are played.
    rng : None, int or numpy.random.Generator
        The source of randomness, as in Scientific Python's SPEC 7.
    start : State, optional
        A position in mid-game from which to play. For `Rules`, any of its states.
    workers : int, optional
        The number of threads; by default, one for each core (for `Rules`, one in all). With
        `executor`, the number of workers to keep busy (32 by default): twice as many chunks are
        in flight.
    executor : concurrent.futures.Executor, optional
        Where to play the chunks. It is left running.

    Returns
    -------
    Simulation

    Examples
    --------
    >>> result = simulate(Game(2), games=100_000, rng=1)
    >>> int(result.wins.sum()), int(result.wins.idxmax())
    (100000, 2)
    """
    state: Any = first_state(game, start) if isinstance(game, Game) else first_of(game, start)
    games = whole("games", games, 1, MAX_GAMES)
    if workers is not None:
        workers = whole("workers", workers, 1, 10_000)
    if executor is not None and not isinstance(executor, Executor):
        raise TypeError(f"executor must be a concurrent.futures.Executor; got {executor!r}")
    seed = seed_from(rng)

    wins, rolls, lengths = np.zeros(game.players, np.int64), 0, Counter[int]()
    play: Callable
    if not isinstance(game, Game):
        crowd = Crowd(game, state)
        play, sizes = crowd.play, crowd.chunk_sizes(games)
        workers = workers or (None if executor else 1)  # plain Python gains nothing from threads
    elif state.winner is None:
        play = partial(_play_house_chunk if house_rules(game) else _play_chunk, game, state)
        sizes = chunk_sizes(game, state, games, lockstep=not house_rules(game))
    else:
        wins[np.arange(1, game.players + 1) == state.winner] = games
        return _summarise(game, start, seed, wins, rolls, Counter({0: games}))
    with (
        progress("Simulating", games) as advance,
        closing(play_chunks(play, sizes, seed, workers, executor)) as batches,
    ):
        for batch in batches:
            for tally in batch.values():
                wins += tally.wins
                rolls += tally.rolls
                lengths.update(dict(zip(tally.turns.tolist(), tally.counts.tolist(), strict=True)))
            advance(sum(tally.games for tally in batch.values()))
    return _summarise(game, start, seed, wins, rolls, lengths)


def _summarise(
    game: Game | Rules, start: Any, seed: int, wins: np.ndarray, rolls: int, lengths: Counter[int]
) -> Simulation:
    # Python's integers cannot overflow, and lose nothing in the subtraction.
    games, turns, squares = (sum(t**power * n for t, n in lengths.items()) for power in range(3))
    return Simulation(
        game=game,
        start=start,
        win_probability=by_seat(wins / games, "win_probability"),
        mean_turns=turns / games,
        var_turns=(games * squares - turns**2) / (games * (games - 1)) if games > 1 else nan,
        mean_rolls=rolls / games,
        no_winner_probability=(games - int(wins.sum())) / games,
        games=games,
        wins=by_seat(wins, "wins"),
        length_counts=pd.Series(lengths, name="games").sort_index().rename_axis("turns"),
        seed=seed,
    )
