"""Several runs side by side: one row each, as in the small-pSquare paper's Table 3."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sca_lab.campaign import verdict
from sca_lab.campaign.folder import Results, RunFolder
from sca_lab.reports.comparison import OUTPUTS, write_comparison
from sca_lab.support.errors import InputError

_WORST_FIRST = (verdict.INVALID, verdict.LEAKAGE, verdict.INCONCLUSIVE, verdict.NONE_DETECTED)


def _detection(tvla: dict[str, Any] | None) -> dict[str, Any] | None:
    """The test that needed the fewest traces."""
    if not tvla:
        return None
    tests = [(int(order), test) for order, test in tvla["orders"].items()]
    tests += [
        (order, tvla[name]) for order, name in ((1, "timing"), (1, "nets"), (2, "pairs")) if tvla.get(name)
    ]
    count, order = min(
        ((test["detected_at"], order) for order, test in tests if test["leaks"]), default=(None, None)
    )
    return {
        "traces": tvla["traces"],
        "orders": sorted({order for order, _ in tests}),
        "detected_at": count,
        "order": order,
    }


def _row(results: dict[str, Any], folder: str) -> dict[str, Any]:
    target, scope, snr, sasca = (results[part] or {} for part in ("target", "scope", "snr", "sasca"))
    stated = results["campaign"].get("target", {})
    return {
        "name": results["name"],
        "folder": folder,
        "verdict": results["verdict"],
        "origin": " and ".join(sorted({dataset["origin"] for dataset in results["datasets"].values()}))
        or None,
        **{key: target.get(key) or stated.get(key) for key in ("cipher", "platform", "variant", "shares")},
        **{key: target.get(key) for key in ("operation", "message_bytes", "ad_bytes", "cost")},
        "model": scope.get("model"),
        "noise": scope.get("noise"),
        "calibration": scope.get("snr"),
        "snr": snr.get("first_signal"),
        "tvla": _detection(results["tvla"]),
        "sasca": {key: sasca[key] for key in ("traces", "traces_to_rank_1", "attacked_key_bits")}
        if sasca
        else None,
        "published": results["campaign"].get("published") or None,
    }


def require_free(folder: RunFolder) -> None:
    """A comparison replaces only an earlier comparison."""
    if folder.path.exists() and not folder.path.is_dir():
        raise InputError(f"{folder.path} is a file. Choose a folder with --out.")
    taken = [name for name in (folder.results.name, *OUTPUTS) if (folder.path / name).exists()]
    if taken and not (folder.results.exists() and "runs" in folder.read_results()):
        raise InputError(
            f"{folder.path} already has a {taken[0]} that is not a comparison's. Choose another --out."
        )


def summarise(name: str, runs: Sequence[Path], folder: RunFolder, campaign: dict[str, Any] | None) -> Results:
    """Write the comparison's results.json. Its verdict is the worst of the runs'."""
    rows = [
        _row(RunFolder(run).read_results(), Path(os.path.relpath(run, folder.path)).as_posix())
        for run in runs
    ]
    counts = {word: count for word in _WORST_FIRST if (count := sum(row["verdict"] == word for row in rows))}
    reason = f"The runs' verdicts: {', '.join(f'{count} {word}' for word, count in counts.items())}."
    content = {
        "verdict": next(iter(counts)),
        "reason": reason,
        "name": name,
        "runs": rows,
        "campaign": campaign,
    }
    folder.path.mkdir(parents=True, exist_ok=True)
    return Results(folder.write_results(content), folder)


def write_outputs(results: Results) -> None:
    runs = (RunFolder(results.folder / row["folder"]).read_results() for row in results["runs"])
    write_comparison(results, runs, results.folder)


def _single_runs(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        raise InputError(f"{path} is not a run folder. Name folders that `sca-lab run` wrote.")
    results = RunFolder(path).read_results()
    yield from (path / row["folder"] for row in results["runs"]) if "runs" in results else [path]


def compare(runs: Sequence[str | Path], out: str | Path) -> Results:
    """Tabulate and plot finished runs. A sweep's folder stands for all its runs."""
    folders = [
        run.resolve()
        for given in ([runs] if isinstance(runs, str | Path) else runs)
        for run in _single_runs(Path(given))
    ]
    if not folders:
        raise InputError("There is nothing to compare. Name one or more run folders.")
    require_free(RunFolder(out))
    if RunFolder(out).holds_sweep:
        raise InputError(
            f"{out} is the folder of a sweep, which has its own comparison. Choose another --out."
        )
    results = summarise("Comparison", list(dict.fromkeys(folders)), RunFolder(Path(out).resolve()), None)
    write_outputs(results)
    return results
