"""Modes refuse what was changed, release nothing then, and take the same time either way."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers.campaigns import detection, write
from hypothesis import given, settings
from hypothesis import strategies as st

import sca_lab
from sca_lab import InvalidTag, ciphers
from sca_lab.acquisition.outputs import check_recorded_outputs
from sca_lab.acquisition.plans import InputPlan
from sca_lab.ciphers.modes.ocb import Ocb
from sca_lab.support.files import shipped
from sca_lab.targets import platforms
from sca_lab.targets.firmware import Firmware
from sca_lab.targets.target import MaskKeys

DATA = Path(__file__).with_name("data")
AEADS = [name for name in ciphers.names() if ciphers.get(name).tag_bytes]


def flipped(data, bit):
    return (int.from_bytes(data) ^ 1 << bit % (8 * len(data))).to_bytes(len(data))


@settings(max_examples=80)
@given(st.sampled_from(AEADS), st.binary(max_size=45), st.binary(min_size=1, max_size=12), st.integers(0))
def test_any_changed_bit_is_refused(name, message, ad, bit):
    cipher = ciphers.get(name)
    key, nonce = bytes(range(cipher.key_bytes)), bytes(range(cipher.nonce_bytes))
    sealed = cipher.encrypt(key, message, nonce, ad)
    assert len(sealed) == cipher.sized(len(message)).output_bytes
    assert cipher.decrypt(key, sealed, nonce, ad) == message
    for changed in (
        (flipped(sealed, bit), nonce, ad),
        (sealed, flipped(nonce, bit), ad),
        (sealed[1:], nonce, ad),
    ):
        with pytest.raises(InvalidTag):
            cipher.decrypt(key, *changed)
    messages, lengths = cipher.open(key, sealed, nonce, flipped(ad, bit))
    assert (messages.any(), lengths.tolist()) == (False, [-1])


def test_ocb_over_aes_gives_the_example_of_rfc_7253():
    nonce, text = bytes.fromhex("BBAA99887766554433221101"), bytes(range(8))
    sealed = Ocb(ciphers.get("aes-128")).encrypt(bytes(range(16)), text, nonce, text)
    assert sealed.hex().upper() == "6820B3657B6F615A5725BDA0D3B4EB3A257C9AF1F8F03009"


def test_the_stated_weaknesses_are_real():
    hanuman, key = ciphers.get("hanuman-80"), bytes(range(10))
    with_ad, without = (
        hanuman.encrypt(key, b"message", key, b"ad"),
        hanuman.encrypt(key, b"ad\x80\0\0message", key),
    )
    assert with_ad[-10:] == without[-10:]
    ape, key = ciphers.get("ape-bs-80"), bytes(range(20))
    first, second = (ape.encrypt(key, np.full(80, value, np.uint8), key[:10]) for value in (0, 255))
    assert set(ape.decrypt(key, first & 0x0F | second & 0xF0, key[:10])) == {0xF0}


@pytest.mark.parametrize(
    ("name", "length"),
    [("pyjamask-96-aead", 14), ("gibbon-80", 7), ("ape-80", 0), ("ape-80", 3), ("ape-80", 12)],
)
def test_firmware_refuses_every_changed_byte_in_constant_time(name, length):
    firmware = Firmware(platforms.for_cipher(name), 2).doing("decrypt", ciphers.get(name).sized(length, 1))
    size = firmware.cipher.output_bytes
    traces = range(size + 1)
    inputs = InputPlan.usual(firmware.cipher, "profiling", 1, "forged").inputs(traces)
    inputs["ciphertext"] = firmware.cipher.encrypt(*firmware.cipher.inputs_in(inputs))
    inputs["ciphertext"][1:] ^= np.eye(size, dtype=np.uint8) * 0x10
    response = firmware.run(traces, inputs, MaskKeys.of(1, "forged"), to_end=True)
    assert response.lengths.tolist() == [length] + [-1] * size
    assert (response.output[0, :length] == inputs["plaintext"][0]).all()
    assert not response.execution.outputs[1:, :-2].any()  # not even a share
    assert len(set(response.execution.lengths)) == 1


def test_firmware_refuses_less_than_a_tag():
    cipher = ciphers.get("hanuman-80")
    inputs = InputPlan.usual(cipher, "attack", 1, "short").inputs(range(1)) | {
        "ciphertext": np.zeros((1, 9), np.uint8)
    }
    firmware = Firmware(platforms.for_cipher(cipher.name), 1).doing("decrypt", ciphertext_bytes=9)
    assert firmware.run(range(1), inputs, None, to_end=True).lengths.tolist() == [-1]


def edited(manifest, file, old, new):
    shutil.copytree(shipped("firmware"), "firmware")
    path = Path("firmware", file)
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return str(next(Path("firmware").rglob(f"{manifest}.yaml")))


RELEASING = "WORDS_FOR((unsigned)room), accepted);", "WORDS_FOR((unsigned)room), UINT32_MAX);"
GATHER = "masked_gather(&seen, tag, WORDS_FOR(TAG_BYTES));"


@pytest.mark.parametrize("flaw", [RELEASING, (GATHER, "masked_gather(&seen, tag, 1);")])
def test_kat_notices_released_plaintext_and_a_partly_checked_tag(flaw, monkeypatch):
    edited("pyjamask-96-aead", "modes/mode.h", *flaw)
    monkeypatch.setattr(platforms, "shipped", Path)
    Path("v.json").write_text(json.dumps(json.loads((DATA / "pyjamask.json").read_text())["vectors"][19:20]))
    assert sca_lab.kat("v.json", "cortex-m4", 1, "plain")["failed"] == 1


@pytest.mark.parametrize(
    ("flaw", "reason"),
    [
        (RELEASING, "withhold the plaintext"),
        ((GATHER, ""), "does not refuse a changed tag"),
        (
            (GATHER, f"if (tag[0].share[0] ^ tag[0].share[1]) return 0; {GATHER}"),
            "depends on where it is wrong",
        ),
    ],
)
def test_a_campaign_on_valid_tags_still_notices_a_bad_check(flaw, reason):
    manifest = edited("pyjamask-96-aead", "modes/mode.h", *flaw)
    results = detection(100, manifest=manifest, operation="decrypt")
    assert (results.verdict, reason in results["reason"]) == ("invalid", True)


def test_an_ignored_nonce_is_invalid_and_has_no_cost():
    manifest = edited("fantomas-ctr", "modes/ctr.c", "counter[k] = nonce[k];", "counter[k] = 0;")
    assert detection(100, manifest=manifest).verdict == "invalid"
    with pytest.raises(sca_lab.InvalidData, match="does not answer as fantomas-ctr"):
        sca_lab.cost(manifest)


def test_a_mode_varies_its_key_even_if_its_nonce_is_shared():
    """In CTR the text alone would leave the cipher's inputs the same in both groups."""
    manifest = edited("fantomas-cbc", "ls-designs/fantomas-cbc.yaml", "nonce, shared: false", "nonce")
    inputs = detection(100, manifest=manifest, shares=1)["datasets"]["fixed-vs-random"]["inputs"]
    assert "random" in inputs["key"]


def test_stores_of_modes_and_of_decryption(cli):
    target = {"cipher": "pyjamask-96-aead", "shares": 1, "ad_bytes": 3, "operation": "decrypt"}
    store = sca_lab.acquire(write(target=target, datasets={"fixed-vs-random": {"traces": 40}}))[
        "fixed-vs-random"
    ]
    assert "decrypting" in cli("info", store)
    assert "holds traces of pyjamask-96-aead" in cli("snr", store, "--cipher", "pyjamask-96", code=2)
    assert cli("snr", store, "--json")["of"] == "inputs and outputs"
    assert "traces of decryption" in cli("cpa", store, code=2)
    fields = sca_lab.open_traces(store).read(samples=range(1)).fields
    source = sca_lab.traces.ArraySource(np.zeros((40, 1)), fields)
    assert check_recorded_outputs(ciphers.get("pyjamask-96-aead"), source)
