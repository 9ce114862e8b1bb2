"""`lcrlib reproduce`: run the notebooks, gather their results, and judge the paper."""

import json
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from lcrlib import __version__, paper
from lcrlib._support._execute import execute_all, stored
from lcrlib._support._files import (
    check_folder,
    json_bytes,
    notebook_folder,
    write_files,
)
from lcrlib._support._records import FORMAT, MANIFEST, paper_run
from lcrlib.notebook._parameters import READERS, SAVING

_PACKAGES = ["matplotlib", "numba", "numpy", "pandas", "papermill", "python-flint", "scipy"]


def gather_checks(by_notebook: dict[str, list[dict]]) -> pd.DataFrame:
    """Join the notebooks' checks. Every printed value must have been judged exactly once."""
    rows = [{**row, "notebook": name} for name, checks in by_notebook.items() for row in checks]
    checks = pd.DataFrame(rows).set_index("key")
    times = checks.index.value_counts().reindex(paper.printed_values().index, fill_value=0)
    if (times != 1).any():
        keys = times.index[times != 1]
        raise RuntimeError(
            f"{len(keys)} printed values were not checked exactly once, such as {keys[0]}. "
            "Have the notebooks' default parameters been edited?"
        )
    return checks


def summary(checks: pd.DataFrame) -> str:
    notable = checks[checks.verdict != "agrees"].sort_values("verdict", kind="stable")
    lines = [
        f"  {c.verdict:9} {c.place}, {c.quantity}: printed {c.printed}; ours {c.ours}"
        for c in notable.itertuples()
    ]
    count = checks.verdict.value_counts()
    cells = checks.place[checks.verdict == "erratum"].str.startswith("Table").sum()
    errata, undecided = count.get("erratum", 0), count.get("undecided", 0)
    lines.append(
        f"\nVerdict: of {len(checks)} printed values and claims, {count.get('agrees', 0)} agree, "
        f"{errata} are known errata ({cells} table cells, {errata - cells} quoted in the text), "
        f"{count.get('loose', 0)} are loosely worded, "
        + (f"{undecided} need more games to decide, " if undecided else "")
        + f"and {count.get('UNEXPECTED', 0)} differ unexpectedly."
    )
    return "\n".join(lines)


def reproduce(output: Path, games: int | None, force: bool) -> None:
    """Nothing is written to `output` until every notebook has run and every check has passed."""
    check_folder("--output", output)
    if games is not None and paper_run(output) is not None:
        raise ValueError(f"--output must not be {output}, which holds the paper's own results")
    sources = notebook_folder()
    changed = {
        sources / f"{name}.ipynb": {"games": games} if games and "games" in READERS[name] else {}
        for name in SAVING
    }
    with tempfile.TemporaryDirectory() as temporary:
        done = execute_all({path: {**changed[path], "output_dir": temporary} for path in changed})
        notebooks = {path.name: stored(path, done[path], changed[path]) for path in changed}
        records = {n: json.loads(Path(temporary, f"{n}.json").read_bytes()) for n in SAVING}
        made_by = {file: name for name, record in records.items() for file in record["files"]}
        files = {file: Path(temporary, file).read_bytes() for file in made_by}

    checks = gather_checks({name: record["paper_check"] for name, record in records.items()})
    files["paper_check.csv"] = checks.to_csv(lineterminator="\n").encode()
    python = ".".join(map(str, sys.version_info[:2]))
    files[MANIFEST] = json_bytes(
        {
            "format": FORMAT,
            "paper_scale": games is None,
            "notebooks": {name: record["parameters"] for name, record in records.items()},
            "files": made_by,
            "versions": {
                "lcrlib": __version__,
                "python": python,
                **{p: version(p) for p in _PACKAGES},
            },
        }
    )
    # A checkout's own figures/ goes with its own notebooks, which are refreshed where they are.
    in_checkout = output.resolve() == sources.parent / "figures"
    if in_checkout and games is None:
        write_files(sources, notebooks)
    else:
        files |= {f"executed/{name}": content for name, content in notebooks.items()}
    write_files(output, files)
    print(f"\nResults are in {output}; every verdict is in paper_check.csv.\n\n{summary(checks)}")
