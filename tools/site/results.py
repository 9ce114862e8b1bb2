"""`make results`: write docs/results.md from the atlas and from the ranges of notebook 13."""

from pathlib import Path

import jinja2
import pandas as pd
from seat_data import read_stored

from lcrlib._support._files import write_files

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def markdown(table: pd.DataFrame) -> str:
    rows = [list(table.columns), ["---"] * table.shape[1], *table.fillna("").to_numpy().tolist()]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def ranges(figures: Path, which: str) -> pd.DataFrame:
    """The best or the worst seat, for each range of table sizes."""
    stored = read_stored(figures, f"{which}_seat_ranges.csv", "make paper")
    first, last = (stored[end].map("{:,}".format) for end in ("first_players", "last_players"))
    seat = stored.seat.astype(str)
    seat = seat.mask(stored.highest_place - stored.lowest_place == 1, seat.str.replace("to", "or"))
    return pd.DataFrame(
        {
            "Players (n)": first.where(first == last, first + " to " + last),
            f"{which.capitalize()} seat": seat.mask(stored.tie, seat + " (a tie)"),
        }
    )


def exact_odds(box: pd.DataFrame) -> pd.DataFrame:
    """A row for each seat, and a column for each size of table."""
    cells = box.win_probability.map("{:.9f}".format)
    cells = cells.mask(box.may_be_best, "**" + cells + "** (best)")
    cells = cells.mask(box.may_be_worst, cells + " (worst)")
    table = box.assign(cell=cells).pivot(index="seat", columns="players", values="cell")
    return table.add_suffix(" players").reset_index(names="Seat")


def house_rule_seats(atlas: pd.DataFrame) -> pd.DataFrame:
    """The seat to take under each rule, at the sizes that every rule has."""
    best = atlas[atlas.best]
    cells = best.seat.astype(str).mask(~best.settled, best.seat.astype(str) + "?")
    table = best.assign(cell=cells).pivot(index="players", columns="rule", values="cell")
    table = table[best.rule.unique()].loc[:20]
    return table.rename(columns=str.capitalize).reset_index(names="Players")


def page(figures: Path) -> str:
    atlas = read_stored(figures, "atlas/atlas.csv", "make atlas")
    exact = atlas[(atlas.rule == "box rules") & (atlas.method == "exact")]
    sizes = exact.players.unique()
    in_threes = [exact[exact.players.isin(sizes[i : i + 3])] for i in range(0, len(sizes), 3)]
    template = jinja2.Template(
        (HERE / "templates/results.md").read_text("utf-8"),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
    )
    tables = atlas[atlas.best]
    return template.render(
        best=markdown(ranges(figures, "best")),
        worst=markdown(ranges(figures, "worst")),
        exact=[markdown(exact_odds(part)) for part in in_threes],
        most_exact=sizes.max(),
        house_rules=markdown(house_rule_seats(atlas)),
        unsettled=not tables.settled[tables.players <= 20].all(),
        tables=len(tables),
        rules=tables.rule.nunique(),
        most_players=tables.players.max(),
    )


if __name__ == "__main__":
    write_files(ROOT, {"docs/results.md": page(ROOT / "figures").encode()})
