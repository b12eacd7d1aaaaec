"""Tables, and that of runs in particular, as CSV, Markdown and LaTeX. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sca_lab.support.errors import InputError
from sca_lab.support.files import replacing

Row = dict[str, Any]
FORMATS = ("csv", "md", "tex")
_LATEX = {
    **{symbol: f"\\{symbol}" for symbol in "&%$#_{}"},
    **{symbol: f"{{{symbol}}}" for symbol in "[]*"},  # a line break would take them as its option
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


class Beyond(NamedTuple):
    """A count that was not reached within so many traces."""

    traces: int


class Table(NamedTuple):
    caption: str
    header: list[str]
    rows: list[list[Any]]

    @property
    def numeric(self) -> list[bool]:
        return [not any(isinstance(cell, str) for cell in column) for column in zip(*self.rows, strict=True)]

    def texts(self, separator: str = ",", empty: str = "–") -> list[list[str]]:
        return [[_text(cell, separator) or empty for cell in row] for row in self.rows]


def _text(cell: Any, separator: str) -> str:
    if isinstance(cell, Beyond):
        return f"> {cell.traces:{separator}}"
    if isinstance(cell, int | float):
        return f"{round(cell):{separator}}" if isinstance(cell, int) or abs(cell) >= 100 else f"{cell:.3g}"
    return " ".join((cell or "").split())


def table_of(caption: str, rows: Sequence[Row], columns: dict[str, Callable[[Row], Any]]) -> Table:
    """Columns that no row fills are left out."""
    cells = {title: [cell(row) for row in rows] for title, cell in columns.items()}
    cells = {title: column for title, column in cells.items() if any(cell is not None for cell in column)}
    return Table(caption, list(cells), [list(row) for row in zip(*cells.values(), strict=True)])


def at(*path: str) -> Callable[[Row], Any]:
    def cell(row: Any) -> Any:
        for key in path:
            row = row.get(key) if row else None
        return int(row) if isinstance(row, float) and row.is_integer() else row

    return cell


def _reached(part: str, count: str) -> Callable[[Row], Any]:
    return lambda row: row[part] and (row[part][count] or Beyond(row[part]["traces"]))


def _published_count(name: str) -> Callable[[Row], Any]:
    def cell(row: Row) -> Any:
        count = at("published", name)(row)
        return Beyond(int(count[1:])) if isinstance(count, str) else count

    return cell


def _order(row: Row) -> str | None:
    test = row["tvla"]
    return test and (
        str(test["order"]) if test["order"] else f"none of {', '.join(map(str, test['orders']))}"
    )


def published_sources(rows: Sequence[Row]) -> str:
    sources = sorted({row["published"]["source"] for row in rows if row.get("published")})
    return f" Published figures: {'; '.join(sources)}." if sources else ""


def security_table(runs: Sequence[Row]) -> Table:
    origins = " and ".join(sorted({run["origin"] for run in runs if run["origin"]}))
    caption = (
        f"Side-channel evaluation, from {origins or 'no'} traces. '> N' means not reached within N traces."
    )
    columns = {
        "Run": at("name"),
        "Cipher": at("cipher"),
        "Parallelism": at("cost", "parallelism"),
        "Cycles per round": at("cost", "cycles_per_round"),
        "Shares": at("shares"),
        "Modelled cycles": lambda row: at("cost", "cycle_method")(row) and row["cost"]["cycles"],
        "Mean SNR": at("snr", "mean"),
        "Median SNR": at("snr", "median"),
        "Traces to detect": _reached("tvla", "detected_at"),
        "At order": _order,
        "Traces to rank 1": _reached("sasca", "traces_to_rank_1"),
        "Key bits attacked": at("sasca", "attacked_key_bits"),
        "Verdict": at("verdict"),
        "Published mean SNR": at("published", "mean_snr"),
        "Published median SNR": at("published", "median_snr"),
        "Published traces to detect": _published_count("traces_to_detect"),
        "Published traces to rank 1": _published_count("traces_to_rank_1"),
        "Model": at("model"),
        "Added noise": at("noise"),
        "Traces": at("origin"),
    }
    return table_of(caption + published_sources(runs), runs, columns)


def as_csv(table: Table) -> str:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    text = io.StringIO()
    rows = [[re.sub(r"^(?=[=+@-])", "'", cell) for cell in row] for row in table.texts("", "")]
    csv.writer(text, lineterminator="\n").writerows([table.header, *rows])
    return text.getvalue()


def as_markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"[\\`*_\[\]<|&~$]", r"\\\g<0>", text)

    rules = ["--:" if numeric else "---" for numeric in table.numeric]
    rows = [table.header, rules, *([escaped(cell) for cell in row] for row in table.texts())]
    return "\n".join([escaped(_text(table.caption, "")), "", *(f"| {' | '.join(row)} |" for row in rows), ""])


def as_latex(table: Table) -> str:
    """For `\\input`. It needs the package graphicx."""

    def escaped(text: str) -> str:
        return "".join(_LATEX.get(symbol, symbol) for symbol in text)

    header, *rows = (
        " & ".join(map(escaped, row)) + r" \\" for row in (table.header, *table.texts(empty="--"))
    )
    return "\n".join(
        [
            r"\begin{table}",
            rf"\caption{{{escaped(_text(table.caption, ''))}}}",
            r"\resizebox{\linewidth}{!}{%",
            rf"\begin{{tabular}}{{{''.join('r' if numeric else 'l' for numeric in table.numeric)}}}",
            *(r"\hline", header, r"\hline", *rows, r"\hline"),
            r"\end{tabular}}",
            r"\end{table}",
            "",
        ]
    )


def write_table(table: Table, stem: Path, replace: bool = True) -> None:
    renderers = zip(FORMATS, (as_csv, as_markdown, as_latex), strict=True)
    texts = {stem.with_suffix(f".{suffix}"): render(table) for suffix, render in renderers}
    for path, text in texts.items():
        if not replace and path.exists() and path.read_text("utf-8", "replace") != text:
            raise InputError(f"{path} exists and says something else. Delete it, or choose another --out.")
    stem.parent.mkdir(parents=True, exist_ok=True)
    for path, text in texts.items():
        with replacing(path) as scratch:
            scratch.write_text(text, encoding="utf-8")
