"""Whole runs: stages, resuming, the run folder and the report."""

import html
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import zarr
from helpers.campaigns import edited_pyjamask, write

import sca_lab
from sca_lab.acquisition.firmware_scope import FirmwareDataset
from sca_lab.campaign.plan import Plan
from sca_lab.campaign.schema import Campaign
from sca_lab.stats import scan
from sca_lab.traces.store import Store

SMALL = {
    "target": {"cipher": "pyjamask-128", "variant": "plain", "window": "first-sbox"},
    "datasets": {
        "fixed-vs-random": {"traces": 20_000},
        "profiling": {"traces": 5000},
        "attack": {"traces": 300},
    },
    "analyses": {
        "tvla": {"orders": [1, 2, 3, 4], "pairs": {"samples": "0:60"}},
        "snr": {},
        "cpa": {},
        "sasca": {"repeats": 1},
    },
    "controls": {"traces": 1000},
}


def outputs(folder):
    files = [*Path(folder).glob("*.zarr/*/c*"), Path(folder, "results.json"), Path(folder, "report.html")]
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


def test_quickstart(cli):
    results = cli("run", "quickstart", "--gate", "--json")
    assert results == json.loads(Path("runs/quickstart/results.json").read_text())
    assert (results["format"], results["verdict"]) == (1, "none-detected")
    assert results["datasets"]["fixed-vs-random"].keys() >= {"traces", "samples"}
    assert results["tvla"]["orders"]["1"].items() >= {"leaks": False, "detected_at": None}.items()
    assert results["tvla"]["pairs"]["leaks"]
    assert (results["sasca"]["log2_key_rank"], results["sasca"]["attacked_key_bits"]) == (0, 128)
    assert len(results["snr"]["signals"]) == 16
    assert min(signal["max"] for signal in results["snr"]["signals"]) > 5 * results["snr"]["noise_floor"]
    assert sorted(path.name for path in Path("runs/quickstart").glob("*.zarr")) == [
        "attack.zarr",
        "profiling.zarr",
    ]


def test_the_stages_in_turn_on_one_thread_equal_run(cli, monkeypatch):
    file = write(**SMALL)
    cli("run", file, "--out", "whole")
    monkeypatch.setenv("SCA_LAB_THREADS", "1")
    assert "sca-lab acquire" in cli("analyze", file, code=2)
    cli("acquire", file)
    assert "sca-lab analyze" in cli("report", file, code=2)
    cli("analyze", "runs/c")
    cli("report", file)
    assert outputs("runs/c") == outputs("whole")


def test_streamed_stored_and_single_analyses_agree(cli):
    file = write(**SMALL)
    stored = sca_lab.run(file, "stored")
    streamed = sca_lab.run(file, "streamed", {f"datasets.{name}.store": False for name in SMALL["datasets"]})
    assert all(
        stored[part] == streamed[part] for part in ("tvla", "leaks", "snr", "cpa", "sasca", "controls")
    )
    assert not list(Path("streamed").glob("*.zarr"))
    alone = cli("tvla", "stored/fixed-vs-random.zarr", "--orders", "1,3", "--json")
    assert alone["orders"]["3"]["max_abs_t"] == pytest.approx(stored["tvla"]["orders"]["3"]["max_abs_t"])
    assert cli("snr", "stored/profiling.zarr", "--json")["signals"] == stored["snr"]["signals"]
    assert cli("cpa", "stored/attack.zarr", "--json")["key"] == stored["cpa"]["key"]
    assert "5,000 simulated traces" in cli("info", "stored/profiling.zarr")
    plain = zarr.open("stored/fixed-vs-random.zarr", mode="r")
    assert (
        sca_lab.ciphers.get("pyjamask-128").encrypt(plain["key"][:], plain["plaintext"][:])
        == plain["ciphertext"][:]
    ).all()
    assert (
        np.abs(np.load("stored/t-values.npz")["order_1"]).max() == stored["tvla"]["orders"]["1"]["max_abs_t"]
    )


def test_analyses_in_many_passes_equal_one_pass(monkeypatch):
    file = write(**SMALL)
    whole = sca_lab.run(file, "whole")
    monkeypatch.setattr(scan, "_STATE_BYTES", 6 << 20)
    monkeypatch.setattr(scan, "TILE_SAMPLES", 100)
    monkeypatch.setattr(sca_lab.tvla.pairs, "_TILE", 25)
    cut = sca_lab.run(file, "cut")
    for part, key in (
        ("tvla", "orders"),
        ("tvla", "pairs"),
        ("snr", "signals"),
        ("cpa", "peak_r"),
        ("sasca", "growth"),
    ):
        assert numbers(cut[part][key]) == pytest.approx(numbers(whole[part][key]), rel=1e-4, abs=1e-9)


def numbers(content):
    return [float(text) for text in re.findall(r"-?\d+\.?\d*(?:e[+-]\d+)?", json.dumps(content))]


def test_any_tile_of_a_dataset_is_the_same_and_seeds_differ():
    file = write(**SMALL)
    source, other = (
        Plan(Campaign.load(file, [f"seed={seed}"])).datasets["profiling"].source for seed in (0, 1)
    )
    whole, tile = source.read(range(700)), source.read(range(513, 600), range(77, 300))
    assert np.array_equal(tile.traces, whole.traces[513:600, 77:300])
    assert np.array_equal(tile.fields["probe_u0"], whole.fields["probe_u0"][513:600])
    assert (other.read(range(700)).traces != whole.traces).mean() > 0.9


def test_a_changed_campaign_or_binary_changes_nothing(cli):
    manifest = edited_pyjamask()
    file = write(
        target={"manifest": manifest, "window": "first-sbox"}, datasets={"fixed-vs-random": {"traces": 500}}
    )
    cli("run", file)
    before = outputs("runs/c")
    assert "scope.noise was 1.0 and is now 2.0" in cli("run", file, "--set", "scope.noise=2", code=2)
    assert "traces was 500 and is now 600" in cli(
        "run", file, "--set", "datasets.fixed-vs-random.traces=600", code=2
    )
    edited_pyjamask(("SCA_LABEL(begin);", 'SCA_LABEL(begin); __asm__ volatile("nop");'))
    assert "binary_sha256 has changed" in cli("run", file, code=2)
    assert outputs("runs/c") == before
    edited_pyjamask()
    cli("run", file)
    assert outputs("runs/c") == before
    assert not Path("runs/c/earlier").exists()


def test_the_binary_does_not_depend_on_its_folder():
    first = sca_lab.check(write(target={"manifest": edited_pyjamask()}))["target"]["binary_sha256"]
    Path("mine").rename("moved, to a folder=with signs")
    assert (
        sca_lab.check(write(target={"manifest": "moved, to a folder=with signs/target.yaml"}))["target"][
            "binary_sha256"
        ]
        == first
    )


def test_the_binary_holds_no_path_of_this_machine():
    content = Plan(Campaign.load("quickstart")).scope.firmware.build.elf.read_bytes()
    assert b"pyjamask.c" in content
    assert not re.findall(rb"\0(?:\.\.|/)[\w./-]{8,}", content)


def test_someone_elses_folder_is_left_alone(cli):
    Path("results.json").write_text("mine")
    assert "not a run folder" in cli("run", write(**SMALL), "--out", ".", code=2)
    assert Path("results.json").read_text() == "mine"


def saved_traces(stored):
    if stored:
        return (
            Store("runs/c/fixed-vs-random.zarr").n_traces
            if Path("runs/c/fixed-vs-random.zarr").exists()
            else 0
        )
    return max((int(np.load(file)["_done"]) for file in Path("runs/c/state").glob("*.npz")), default=0)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize(("stored", "total"), [(True, 600_000), (False, 2_000_000)])
def test_ctrl_c_and_kill_lose_only_what_is_in_flight(stored, total, monkeypatch):
    file = write(
        target={"cipher": "pyjamask-96", "window": "first-sbox"},
        datasets={"fixed-vs-random": {"traces": total, "store": stored}},
    )
    sca_lab.run(file, "unbroken")
    done = 0
    for how in (signal.SIGINT, signal.SIGKILL):
        command = [sys.executable, "-m", "sca_lab", "run", file]
        with subprocess.Popen(
            command, stderr=subprocess.PIPE, text=True, env=os.environ | {"SCA_LAB_THREADS": "1"}
        ) as process:
            while (seen := saved_traces(stored)) < done + 20_000 and process.poll() is None:
                time.sleep(0.005)
            process.send_signal(how)
            assert "Traceback" not in process.stderr.read()
        assert process.returncode == (130 if how == signal.SIGINT else -how)
        done = saved_traces(stored)
        assert seen <= done < total

    firsts, dataset = [], FirmwareDataset
    record = dataset._record

    def watched(self, traces, *rest):
        firsts.extend([traces.start] * (self.name == "fixed-vs-random" and len(traces) > 1))
        return record(self, traces, *rest)

    monkeypatch.setattr(dataset, "_record", watched)
    sca_lab.run(file)
    assert min(firsts) == done
    assert outputs("runs/c") == outputs("unbroken")


def test_the_report_is_offline_complete_and_keeps_text_as_text():
    name = "<script>alert('x')</script> & {{ 7 * 7 }} $x^2$"
    results = sca_lab.run(write(**SMALL, name=name), "out")
    page = Path("out/report.html").read_text()
    assert "<script" not in page
    assert name in html.unescape(page)
    assert not re.search(r"""(src|href)=["'](?!#|data:)|url\((?!#)|@import""", page)
    assert re.findall(r'<(?:h2|section[^>]*) id="(\w+)"', page) == [
        "verdict",
        "trace",
        "snr",
        "tvla",
        "attacks",
        "sasca",
        "cpa",
        "leaks",
        "setup",
    ]
    assert page.count("<svg") == page.count("Simulated traces.</figcaption>") == 12
    leak = results["leaks"][0]
    for text in (
        results["reason"],
        f"{leak['file']}:{leak['line']}",
        leak["instruction"],
        leak["components"][0]["name"],
    ):
        assert text in html.unescape(page)
    Path("again.yaml").write_text(html.unescape(re.search(r"<pre>(.*)</pre>", page, re.DOTALL)[1]))
    assert Campaign.load("again.yaml").as_typed() == results["campaign"]


def test_help_imports_nothing_heavy():
    code = "import sys, sca_lab.cli; print({'numpy', 'numba', 'pydantic', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
