"""evogym-search report"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from evogym_physics import InputError
from evogym_physics.storage import read_start, replacing
from evogym_search.checks import check_number
from evogym_search.files import names
from evogym_search.report.curves import COSTS
from evogym_search.report.exports import CSV_START, write_generations, write_scores
from evogym_search.report.grouping import Comparison, compare
from evogym_search.report.page import PAGE_START, report_page, tally
from evogym_search.report.paper import Wishes, write_paper
from evogym_search.report.runs import Run, load_runs
from evogym_search.report.verdicts import SCORES
from evogym_search.text import counted, printable


def _outputs(page: Path, force: bool) -> tuple[Path, Path, Path]:
    """The page and its two CSV files, once it is known that they may be written."""
    if page.is_dir():
        page /= names.REPORT
    if page.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"cannot write a page to {page}. Give -o a name that ends in .html.")
    generations, scores = page.with_suffix(".csv"), page.with_name(f"{page.stem}_scores.csv")
    if generations.name in names.TABLES and page.with_name(names.CONFIG).exists():
        raise InputError(f"{generations} belongs to the run. Give -o another name.")
    for path, start in ((page, PAGE_START), (generations, CSV_START), (scores, CSV_START)):
        if path.exists() and read_start(path, len(start)) != start.encode() and not force:
            raise InputError(
                f"{path} exists, and is not from an earlier report. Give -o another name, or"
                " --force to replace it."
            )
    return page, generations, scores


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        "evogym-search report",
        description="Compares runs: in one HTML page with two CSV files, or with --figures in"
        " figures and tables for a paper.",
    )
    parser.add_argument(
        "sources", nargs="+", type=Path, metavar="RUN_OR_SWEEP", help="a run, or a folder of runs"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: report.html in the first folder"
    )
    parser.add_argument("--force", action="store_true", help="replace files that are in the way")
    add = parser.add_argument_group("for a paper").add_argument
    add(
        "--figures", type=Path, metavar="FOLDER", help="PDF, SVG, CSV and LaTeX; no page without -o"
    )
    add("--metric", action="append", help="a column of metrics.csv; may be repeated")
    add("--against", action="append", help=f"{', '.join(COSTS)}; may be repeated")
    add("--score", help=f"what the tables compare: {', '.join(SCORES)}")
    add("--baseline", metavar="GROUP", help="test each group against this one, and not all pairs")
    add("--width", type=float, metavar="MM", help="of a figure; 85 by default")
    return parser


def _wishes(given: Namespace) -> Wishes:
    for option in "metric", "against", "score", "baseline", "width":
        if getattr(given, option) is not None and given.figures is None:
            raise InputError(f"--{option} is for figures. Add --figures FOLDER.")
    metrics, against = (
        [name.strip() for word in words or () for name in word.split(",")]
        for words in (given.metric, given.against)
    )
    wishes = Wishes(metrics, against, given.score, given.baseline)
    if given.width is None:
        return wishes
    check_number("--width, in millimetres,", given.width, 60, 300)
    return wishes._replace(width=given.width / 25.4)


def _write_page(
    paths: tuple[Path, Path, Path],
    sources: list[Path],
    runs: list[Run],
    comparisons: list[Comparison],
) -> str:
    page, generations, scores = paths
    named = list(dict.fromkeys(source.resolve().name for source in sources))
    title = ", ".join(named) if len(named) <= 3 else f"{named[0]} and {len(named) - 1} more"
    with replacing(page) as stream:
        stream.write(report_page(title, runs, comparisons).encode())
    for path, write in ((generations, write_generations), (scores, write_scores)):
        with replacing(path) as stream:
            write(stream, runs, comparisons)
    return f"Wrote {page}, {generations.name} and {scores.name}"


def report(arguments: list[str]) -> int:
    given = _parser().parse_intermixed_args(arguments)
    wishes, runs = _wishes(given), load_runs(given.sources)
    has_page = given.output or not given.figures
    page = _outputs(given.output or given.sources[0], given.force) if has_page else None
    comparisons, lines = compare(runs), [f"{tally(runs)}."]
    try:
        if given.figures:
            written = write_paper(given.figures, comparisons, wishes, given.force, page or ())
            tables = "".join(f", {path.name}" for path in written.tables)
            figures = f"{counted(written.figures, 'figure')} (each as PDF, SVG and CSV)"
            lines += [*written.notes, f"Wrote into {given.figures}: {figures}{tables}"]
        if page:
            lines.append(_write_page(page, given.sources, runs, comparisons))
    finally:  # a damaged file may be why nothing could be drawn
        for run in runs:
            for problem in run.problems:
                print(printable(f"{run.name}: {problem.splitlines()[-1]}"), file=sys.stderr)
    encoding = sys.stdout.encoding or "utf-8"  # in which a path may have no spelling
    print(printable("\n".join(lines)).encode(encoding, "backslashreplace").decode(encoding))
    return 0
