from . import course as course
from . import notebook as notebook
from . import paper as paper
from . import plots as plots
from ._chain import Chain as Chain
from ._chain import build_chain as build_chain
from ._engines.exact._positions import position_odds as position_odds
from ._engines.exact._rational import solve_rational as solve_rational
from ._engines.exact._solve import expected_chips as expected_chips
from ._engines.exact._solve import length_distribution as length_distribution
from ._engines.exact._solve import solve as solve
from ._engines.simulation._play import play as play
from ._engines.simulation._records import record_games as record_games
from ._engines.simulation._simulate import simulate as simulate
from ._limits import TooLargeError as TooLargeError
from ._moves import roll_outcomes as roll_outcomes
from ._moves import transitions as transitions
from ._protocol import Rules as Rules
from ._results import RationalSolution as RationalSolution
from ._results import Simulation as Simulation
from ._results import Solution as Solution
from ._rules import Game as Game
from ._rules import State as State
from ._states import count_states as count_states
from ._states import enumerate_states as enumerate_states

__version__: str
