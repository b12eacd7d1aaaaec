"""Sweeps, and comparisons of finished runs."""

import csv
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sca_lab
from sca_lab import InputError
from sca_lab.campaign.schema import Campaign
from sca_lab.reports import tables
from sca_lab.support import documents

BASE = """
name: s
target: {cipher: square-gadget, platform: rtl}
scope: {model: toggle}
datasets:
  fixed-vs-random: {traces: 8k, store: false}
  profiling: {traces: 20k}
  attack: {traces: 500}
controls: {traces: 1000}
"""


def campaign(sweep, base=BASE):
    Path("c.yaml").write_text(f"{base}sweep: {sweep}\n")
    return "c.yaml"


def swept(sweep, *overrides):
    runs = Campaign.load(campaign(sweep), overrides).runs()
    return {label: (run.target.shares, run.scope.noise) for label, run in runs.items()}


def test_forms_of_a_sweep():
    expected = {"shares-2_noise-0.5": (2, 0.5), "shares-3_noise-0.5": (3, 0.5)}
    assert swept("{target.shares: [2, 3], scope.noise: 0.5}") == expected
    assert swept("{target: {shares: [2, 3, 3]}, scope: {noise: [0.5]}}") == expected
    assert (
        swept("[{target.shares: 2, scope.noise: 0.5}, {target: {shares: 3}, scope.noise: 0.5}]") == expected
    )
    assert list(swept("{target.shares: [2, 3], scope.noise: [1, 2]}").values()) == [
        (2, 1),
        (2, 2),
        (3, 1),
        (3, 2),
    ]
    labels = list(swept("[{name: ../A, target.shares: 1}, {name: a, target.shares: 2}]"))
    assert labels[0] == "A" and labels[1].startswith("a-")
    assert "report.html" not in swept("[{name: report.html}]")


def test_set_wins_over_the_sweep():
    both = "{target.shares: [2, 3], scope.noise: [1, 2]}"
    assert swept(both, "target.shares=4") == {"noise-1": (4, 1), "noise-2": (4, 2)}
    assert swept(both, "sweep.target.shares=[4]", "scope.noise=3") == {"shares-4": (4, 3)}
    assert swept(both, "sweep=false") == swept(both, "target.shares=4", "scope.noise=3") == {}


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ("{target.share: [1, 2]}", r"line 10 \(sweep, run 1\): target.share: .* Did you mean 'shares'"),
        ("{target.shares: [1, x]}", r"run 2\): target.shares: expected a whole number"),
        ("{target.shares: [2, 5]}", "share count of 1 to 4"),
        ("{target.shares: []}", "has 0 points"),
        ("[1, 2]", "expected settings with lists"),
        ("{sweep.seed: [1]}", "not a setting that can be swept"),
        (f"{{seed: {list(range(101))}, scope.noise: {list(range(100))}}}", "has 10,100 points"),
    ],
)
def test_a_bad_sweep_runs_nothing(sweep, message):
    with pytest.raises(InputError, match=message):
        sca_lab.run(campaign(sweep))
    assert not Path("runs").exists()


KEYS = st.sampled_from(
    ["target", "shares", "target.shares", "seed", "name", "scope.model", "", "a..b", "sweep"]
)


@given(
    st.recursive(
        st.sampled_from(["1", "x", None]),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    )
)
def test_any_sweep_gives_distinct_runs_or_a_clear_error(sweep):
    try:
        loaded = Campaign.of(documents.Document("c", {"name": "s", "sweep": sweep}), Path())
        runs = loaded.runs()
    except InputError as error:
        assert str(error).startswith("c")
    else:
        assert len({label.lower() for label in runs}) == len(loaded.sweep or ())


def test_a_sweep_ends_in_its_table(cli):
    file = campaign(
        "[{target.shares: 1}, {target.shares: 2}, "
        '{target.shares: 4, published: {source: X, traces_to_detect: "> 1M"}}]'
    )
    results = cli("run", file, "--json", "--gate", code=3)
    assert [run["verdict"] for run in results["runs"]] == ["leakage", "inconclusive", "inconclusive"]
    rows = list(csv.DictReader(Path("runs/s/table.csv").read_text().splitlines()))
    second = json.loads(Path("runs/s/shares-2/results.json").read_text())
    assert rows[1]["Traces to detect"] == str(second["tvla"]["orders"]["2"]["detected_at"])
    assert rows[1]["Traces to rank 1"] == str(second["sasca"]["traces_to_rank_1"])
    assert float(rows[1]["Median SNR"]) == pytest.approx(second["snr"]["first_signal"]["median"], rel=0.01)
    assert [row["At order"] for row in rows] == ["1", "2", "none of 1, 2, 3, 4"]
    assert (rows[2]["Traces to detect"], rows[2]["Published traces to detect"]) == ("> 8000", "> 1000000")
    assert "| > 8,000 |" in Path("runs/s/table.md").read_text()
    assert r"& \textgreater{} 8,000 &" in Path("runs/s/table.tex").read_text()
    assert Path("runs/s/report.html").read_text().count("<svg") == 4
    assert Path("runs/s/figures/run-3.pdf").read_bytes().startswith(b"%PDF")

    assert cli("analyze", "runs/s", "--json") == results
    assert "shares-2/attack" in cli("acquire", "runs/s")
    assert "a sweep of 3 runs" in cli("check", "runs/s")
    assert "Wrote" in cli("report", "runs/s")
    again = cli("compare", "runs/s/shares-2", "runs/s", "--out", "both", "--json")
    assert [run["shares"] for run in again["runs"]] == [2, 1, 4]

    before = Path("runs/s/shares-2/report.html").read_bytes()
    assert "not a comparison's" in cli("compare", "runs/s", "--out", "runs/s/shares-2", code=2)
    assert Path("runs/s/shares-2/report.html").read_bytes() == before
    assert "folder of a sweep" in cli("compare", "runs/s/shares-2", "--out", "runs/s", code=2)
    assert "folder of a sweep" in cli("run", file, "--set", "sweep=false", code=2)
    assert "is not a run folder" in cli("compare", "nowhere", "--out", "x", code=2)
    assert "has no results yet" in cli("compare", "runs", "--out", "x", code=2)


def test_names_stay_text_and_firmware_and_invalid_runs_compare(cli):
    name = r"=1+1 <script>|*b*_$x^2$ \input{a}%"
    base = f"name: '{name}'\ntarget: {{cipher: pyjamask-96, window: first-sbox, shares: 1}}\n"
    Path("c.yaml").write_text(base + "datasets: {fixed-vs-random: {traces: 500}}")
    for out in ("good", "bad"):
        sca_lab.run("c.yaml", out)
    Path("bad/fixed-vs-random.zarr/traces/c.0.0").write_bytes(b"")
    assert sca_lab.analyze("bad").verdict == "invalid"
    assert sca_lab.compare(["good", "bad"], "out").verdict == "invalid"
    assert Path("out/table.csv").read_text().splitlines()[1].startswith(f"'{name},pyjamask-96,1,")
    assert r"=1+1 \<script>\|\*b\*\_\$x^2\$ \\input{a}%" in Path("out/table.md").read_text()
    assert r"\_\$x\textasciicircum{}2\$ \textbackslash{}input\{a\}\%" in Path("out/table.tex").read_text()
    assert "<script>" not in Path("out/report.html").read_text() + Path("out/figures/run-1.svg").read_text()


def test_a_line_break_cannot_end_a_row():
    table = tables.Table("a\n\nb", ["x"], [["one\ntwo"]])
    assert "| one two |" in tables.as_markdown(table)
    assert "\\caption{a b}" in tables.as_latex(table)
