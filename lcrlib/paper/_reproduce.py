"""`lcrlib reproduce`: run the notebooks, gather their results, and judge the paper."""

import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import nbformat
import pandas as pd
import papermill

from lcrlib import __version__
from lcrlib._support._execute import execute_all, stored
from lcrlib._support._files import json_bytes, notebook_folder, some_of, write_files
from lcrlib._support._output import OutputFolder, read_record
from lcrlib.paper._manifest import MANIFEST, VERDICTS, as_published, paper_run
from lcrlib.paper._printed import printed_values

_PACKAGES = ["matplotlib", "numba", "numpy", "pandas", "papermill", "python-flint", "scipy"]


def saving_notebooks() -> dict[Path, list[str]]:
    """The numbered notebooks that take `output_dir`, each with its parameters."""
    paths = sorted(notebook_folder().glob("[0-9][0-9]_*.ipynb"))
    found = {path: list(papermill.inspect_notebook(nbformat.read(path, 4))) for path in paths}
    return {path: names for path, names in found.items() if "output_dir" in names}


def gather_checks(by_notebook: dict[str, list[dict]], complete: bool = True) -> pd.DataFrame:
    """Join the notebooks' checks. If `complete`, each printed value must have been judged once."""
    rows = [{**row, "notebook": name} for name, checks in by_notebook.items() for row in checks]
    checks = pd.DataFrame(rows).set_index("key")
    times = checks.index.value_counts().reindex(printed_values().index, fill_value=0)
    keys = times.index[times != 1]
    if complete and len(keys):
        raise RuntimeError(
            f"{len(keys)} printed values were not checked exactly once, such as {keys[0]}. "
            "Has a notebook been edited?"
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


def _run(jobs: dict[Path, dict]) -> tuple[dict[str, bytes], dict[str, dict], dict[str, bytes]]:
    """The executed notebooks, the record of each by name, and all the files that they made."""
    with tempfile.TemporaryDirectory() as temporary:
        # The first lessons are the shortest, so they go last, and both cores finish together.
        order = reversed(jobs)
        done = execute_all({path: {**jobs[path], "output_dir": temporary} for path in order})
        records = {path.stem: read_record(Path(temporary, f"{path.stem}.json")) for path in jobs}
        if silent := [name for name, record in records.items() if not record]:
            raise RuntimeError(
                f"{some_of(silent)} left no record. A numbered notebook must pass its own name to "
                "nb.start and end with run.finish(); give a mere copy a name with no number."
            )
        names = [name for record in records.values() for name in record["files"]]
        files = {name: Path(temporary, name).read_bytes() for name in names}
    notebooks = {}
    for path, changed in jobs.items():
        record = records[path.stem]
        published = {"parameters": record["parameters"], **as_published(path)}
        about = published | {"files": record["files"]}
        notebooks[path.name] = stored(path, done[path], changed, lcrlib=about)
    return notebooks, records, files


def reproduce(output: Path, games: int | None, force: bool) -> None:
    """Nothing is written to `output` until every notebook has run and every check has passed."""
    with OutputFolder(output, force, MANIFEST).locked() as folder:
        _reproduce(folder, games)


def _reproduce(folder: OutputFolder, games: int | None) -> None:
    output = folder.path
    if games is not None and paper_run(output) is not None:
        raise ValueError(f"--output must not be {output}, which holds the paper's own results")
    jobs = {
        path: {"games": games} if games and "games" in names else {}
        for path, names in saving_notebooks().items()
    }
    published = {path.stem: as_published(path) for path in jobs}
    # A checkout's own figures/ goes with its own notebooks, which are refreshed where they are.
    checkout = notebook_folder().parent
    in_checkout = output.resolve() == checkout / "figures" and games is None

    copies = [] if in_checkout else [f"executed/{path.name}" for path in jobs]
    expected = [name for about in published.values() for name in about.get("files", [])]
    folder.check([*expected, *copies, VERDICTS])
    notebooks, records, files = _run(jobs)

    edited = []
    for path, changed in jobs.items():
        ran = records[path.stem]["parameters"]
        if ran != published[path.stem].get("parameters", ran) | changed:
            edited.append(path.stem)
    checks = gather_checks({name: r["paper_check"] for name, r in records.items()}, not edited)
    files[VERDICTS] = checks.to_csv(lineterminator="\n").encode()
    manifest = {
        "format": 1,
        "paper_scale": games is None and not edited,
        "notebooks": {name: record["parameters"] for name, record in records.items()},
        "files": {file: name for name, record in records.items() for file in record["files"]},
        "versions": {
            "lcrlib": __version__,
            "python": ".".join(map(str, sys.version_info[:2])),
            **{package: version(package) for package in _PACKAGES},
        },
    }
    if in_checkout:
        # Git tracks these files, so the manifest has no digests: images differ between machines.
        folder.check(folder.changed(files))
        files[MANIFEST] = json_bytes(manifest)
        files = {f"figures/{name}": content for name, content in files.items()}
        files |= {f"notebooks/{name}": content for name, content in notebooks.items()}
        write_files(checkout, files)
    else:
        files |= {f"executed/{name}": content for name, content in notebooks.items()}
        folder.write(files, manifest)
    print(f"\nResults are in {output}; every verdict is in {VERDICTS}.")
    if edited:
        print(f"The defaults of {some_of(edited)} were edited, so this is not the paper's own run.")
    print(f"\n{summary(checks)}")
