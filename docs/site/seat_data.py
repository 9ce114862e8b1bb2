"""The seat finder's data: the two tables that notebook 10 wrote, joined, as a script."""

import re
from pathlib import Path

import pandas as pd


def seat_script(figures: Path) -> str:
    paths = [figures / f"house_rule_{name}.csv" for name in ("games", "seats")]
    if missing := [path.name for path in paths if not path.is_file()]:
        raise ValueError(f"the seat finder needs figures/{missing[0]}; run make paper")
    games, seats = map(pd.read_csv, paths)
    columns = seats.columns.drop(["rule", "players", "seat"])
    by_table = seats.sort_values("seat").groupby(["rule", "players"])[columns].agg(list)
    tables = games.join(by_table, on=["rule", "players"], how="inner", validate="one_to_one")
    tables["key"] = [re.sub(r"\W+", "-", rule.lower()).strip("-") for rule in tables.rule]
    # A script, because a page opened from a folder may not fetch a file.
    return f"const TABLES = {tables.to_json(orient='records')};\n"
