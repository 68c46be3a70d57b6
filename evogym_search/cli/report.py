"""evogym-search report"""

import sys
from argparse import ArgumentParser
from pathlib import Path

from evogym_physics import InputError
from evogym_physics.storage import read_start, replacing
from evogym_search.files import names
from evogym_search.report.exports import CSV_START, write_generations, write_scores
from evogym_search.report.grouping import compare
from evogym_search.report.page import PAGE_START, report_page, tally
from evogym_search.report.runs import load_runs
from evogym_search.text import printable

_RUN_TABLES = (names.METRICS, names.ELITES, names.INDIVIDUALS)


def _outputs(page: Path, force: bool) -> tuple[Path, Path, Path]:
    """The page and its two CSV files, once it is known that they may be written."""
    if page.is_dir():
        page /= names.REPORT
    if page.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"cannot write a page to {page}. Give -o a name that ends in .html.")
    generations, scores = page.with_suffix(".csv"), page.with_name(f"{page.stem}_scores.csv")
    if generations.name in _RUN_TABLES and page.with_name(names.CONFIG).exists():
        raise InputError(f"{generations} belongs to the run. Give -o another name.")
    for path, start in ((page, PAGE_START), (generations, CSV_START), (scores, CSV_START)):
        if path.exists() and read_start(path, len(start)) != start.encode() and not force:
            raise InputError(
                f"{path} exists, and is not from an earlier report. Give -o another name, or"
                " --force to replace it."
            )
    return page, generations, scores


def report(arguments: list[str]) -> int:
    parser = ArgumentParser(
        "evogym-search report",
        description="Writes one HTML page that compares runs, and its numbers as two CSV files.",
    )
    parser.add_argument(
        "sources", nargs="+", type=Path, metavar="RUN_OR_SWEEP", help="a run, or a folder of runs"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: report.html in the first folder"
    )
    parser.add_argument("--force", action="store_true", help="replace files that no report wrote")
    given = parser.parse_intermixed_args(arguments)

    runs = load_runs(given.sources)
    page, generations, scores = _outputs(given.output or given.sources[0], given.force)
    comparisons = compare(runs)
    named = list(dict.fromkeys(source.resolve().name for source in given.sources))
    title = ", ".join(named) if len(named) <= 3 else f"{named[0]} and {len(named) - 1} more"
    with replacing(page) as stream:
        stream.write(report_page(title, runs, comparisons).encode())
    for path, write in ((generations, write_generations), (scores, write_scores)):
        with replacing(path) as stream:
            write(stream, runs, comparisons)

    for run in runs:
        for problem in run.problems:
            print(printable(f"{run.name}: {problem.splitlines()[-1]}"), file=sys.stderr)
    outcome = f"{tally(runs)}.\nWrote {page}, {generations.name} and {scores.name}"
    encoding = sys.stdout.encoding or "utf-8"  # in which a path may have no spelling
    print(outcome.encode(encoding, "backslashreplace").decode(encoding))
    return 0
