"""Reference models that users add, and campaigns on targets that have none."""

import re
from pathlib import Path

import numpy as np
import pytest
import zarr
from helpers.campaigns import write
from helpers.own_firmware import manifest

import sca_lab

MODEL = re.search(
    r"```python\n(.*?)```", (Path(__file__).parents[1] / "docs/own-cipher.md").read_text(), re.S
)[1]
TOY = """#include "sca.h"
const uint8_t sbox[16] = {12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2};
uint8_t text[4], key[4]; volatile uint8_t y[8];
void run(void) {
    for (int i = 0; i < 8; i++) y[i] = sbox[(text[i / 2] ^ key[i / 2]) >> (i & 1 ? 0 : 4) & 15];
    SCA_LABEL(substituted);
    for (int i = 0; i < 4; i++) text[i] = (y[2 * i] << 4 | y[2 * i + 1]) ^ key[i];
}"""
PLACES = {"inputs": {"plaintext": "text", "key": "key"}, "output": {"same_as": "plaintext"}}


def test_the_manuals_model_checks_firmware_and_leads_both_attacks_to_the_key():
    Path("toy.py").write_text(MODEL)
    target = manifest(
        TOY,
        cipher="toy.py",
        shares=1,
        probes={"y": {"at": "substituted", "symbol": "y", "bytes": 8}},
        **PLACES,
    )
    datasets = {"profiling": {"traces": 4000}, "attack": {"traces": 2000, "key": "c0ffee42"}}
    results = sca_lab.run(
        write(
            target={"manifest": target}, scope={"model": "value"}, datasets=datasets, analyses={"sasca": {}}
        )
    )
    assert results["sasca"]["traces_to_rank_1"] < 200
    assert results["sasca"]["attacked_key_bits"] == 32
    Path("toy.py").write_text(MODEL.replace('"] ^ key', '"] ^ key ^ 1'))
    assert sca_lab.run("c.yaml", "changed")["verdict"] == "invalid"
    Path("toy.py").write_text(MODEL + "# Its results may differ now.")
    with pytest.raises(sca_lab.LabError, match="cipher_sha256"):
        sca_lab.run("c.yaml")


def test_a_changed_model_gives_new_results_on_the_same_file(rng):
    plaintext = rng.integers(0, 256, (500, 4), np.uint8)
    Path("toy.py").write_text(MODEL)
    y = sca_lab.ciphers.get("toy.py").intermediates(bytes(4), plaintext)["y"]
    weights = np.unpackbits(y[..., None], axis=2).sum(axis=2) + rng.normal(0, 0.5, y.shape)
    np.savez("set.npz", traces=weights, plaintext=plaintext, key=0 * plaintext)
    write(
        target={"cipher": "toy.py"}, datasets={"attack": {"file": "set.npz"}}, analyses={"cpa": {}, "snr": {}}
    )
    right = sca_lab.analyze("c.yaml")
    Path("toy.py").write_text(
        MODEL.replace("12, 5, 6, 11, 9, 0", "0, 9, 11, 6, 5, 12").replace('"added"', '"sum"')
    )
    resumed, fresh = sca_lab.analyze("c.yaml"), sca_lab.analyze("c.yaml", "fresh")
    assert right["cpa"] != resumed["cpa"] == fresh["cpa"]
    assert right["snr"] != resumed["snr"] == fresh["snr"]


def test_a_model_from_an_entry_point_attacks_a_file(cli, rng, monkeypatch):
    Path("toy_models.py").write_text(MODEL)
    Path("toy-1.dist-info").mkdir()
    Path("toy-1.dist-info/METADATA").write_text("Name: toy\nVersion: 1\n")
    Path("toy-1.dist-info/entry_points.txt").write_text("[sca_lab.ciphers]\nToy = toy_models:Toy\n")
    monkeypatch.syspath_prepend(Path.cwd())
    plaintext = rng.integers(0, 256, (500, 4), np.uint8)
    y = sca_lab.ciphers.get("toy").intermediates(bytes.fromhex("c0ffee42"), plaintext)["y"]
    weights = np.unpackbits(y[..., None], axis=2).sum(axis=2)
    np.savez("set.npz", traces=weights + rng.normal(0, 0.5, y.shape), plaintext=plaintext)
    for name in ("toy", "toy_models.py:Toy"):
        assert cli("cpa", "set.npz", "--cipher", name, "--json")["key"] == "c0ffee42"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("plaintext ^ key", "plaintext ^ kee", "at toy.py:17 with NameError"),
        ("import numpy as np", "import numpie", "at toy.py:1 with ModuleNotFoundError"),
        ("class Toy(", "class Toy((", "SyntaxError.*line 8"),
        ("(UserCipher)", "", "defines no cipher"),
        ('name = "toy"', "", "has no 'name'"),
        ("def encrypt_rows", "def encrypt_row", "abstract.*encrypt_rows"),
        ('"] ^ key', '"][0]', r"uint8 \(4,\).*shaped \(8, 4\)"),
        ("class Toy(", "class A(UserCipher): pass\nclass Toy(", "toy.py:CLASS. Choose from: A, Toy"),
    ],
)
def test_a_faulty_model_is_named_with_its_line(cli, old, new, message):
    Path("toy.py").write_text(MODEL.replace(old, new))
    assert re.search(message, cli("cost", manifest(TOY, cipher="toy.py", shares=1, **PLACES), code=2))


def test_without_a_model_a_masked_key_varies_and_the_store_has_the_targets_outputs(cli):
    code = """uint32_t a[2], b[2]; volatile uint32_t bare;
        void run(void) { a[0] ^= b[0]; a[1] ^= b[1]; bare = b[0] ^ b[1]; }"""
    inputs = {"plaintext": {"symbol": "a", "bytes": 4}, "key": {"symbol": "b", "bytes": 4}}
    target = {"manifest": manifest(code, inputs=inputs, output={"same_as": "plaintext"})}
    campaign = write(target=target, scope={"model": "value"}, datasets={"fixed-vs-random": {"traces": 2000}})
    results = cli("run", campaign, "--json")
    assert results["verdict"] == "leakage"
    assert "names no 'randomness'" in results["reason"]
    store = zarr.open("runs/c/fixed-vs-random.zarr")
    assert (store["ciphertext"][:] == store["key"][:] ^ store["plaintext"][:]).all()
    assert "Set it in the manifest" in cli("run", campaign, "--set", "analyses.cpa=true", code=2)
