import json
from pathlib import Path

import numpy as np
import pytest

from sca_lab import InputError, ciphers
from sca_lab.ciphers import aes
from sca_lab.ciphers.bits import slices

VECTORS = Path(__file__).with_name("data") / "pyjamask.json"
FIPS_197 = (
    "000102030405060708090a0b0c0d0e0f",
    "00112233445566778899aabbccddeeff",
    "69c4e0d86a7b0430d8cdb78070b4c55a",
)


def random_inputs(cipher, rng, count=50):
    return {
        name: rng.integers(0, cipher.byte_values, (count, size), np.uint8)
        for name, size in cipher.input_sizes.items()
    }


def test_pyjamask_vectors_in_python(cli):
    assert (
        cli("kat", VECTORS, "--platform", "python", "--json").items()
        >= {"passed": 16, "failed": 0, "skipped": 0}.items()
    )


@pytest.mark.parametrize("variant", ["hardened", "plain"])
@pytest.mark.parametrize("shares", [1, 2, 3, 4, 8, 128])
def test_pyjamask_vectors_in_firmware(cli, shares, variant):
    outcome = cli(
        "kat", VECTORS, "--platform", "cortex-m4", "--shares", shares, "--variant", variant, "--json"
    )
    assert (outcome["passed"], outcome["failed"], outcome["skipped"]) == (16, 0, 0)


@pytest.mark.parametrize("platform", ["python", "cortex-m4"])
def test_a_wrong_vector_fails_and_an_unknown_cipher_is_skipped(cli, platform):
    vectors = json.loads(VECTORS.read_text())["vectors"][:3]
    vectors[1]["ciphertext"] = "00" * 12
    Path("v.json").write_text(json.dumps({"vectors": [*vectors, {"cipher": "rot13"}]}))
    outcome = cli("kat", "v.json", "--platform", platform, "--json", code=1)
    assert (outcome["passed"], outcome["skipped"], outcome["failures"]) == (
        2,
        1,
        [{"vector": 2, "cipher": "pyjamask-96"}],
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("{", "not valid JSON"),
        ("{}", "has no vectors"),
        ('[{"cipher": "aes-128", "key": "0g"}]', "vector 1, key"),
    ],
)
def test_bad_vector_files(cli, content, message):
    Path("v.json").write_text(content)
    assert message in cli("kat", "v.json", code=2)


@pytest.mark.parametrize(("family", "count"), [("pyjamask", 2), ("skinny", 3), ("small-psquare", 3)])
def test_round_states(family, count):
    published = [
        vector
        for vector in json.loads(VECTORS.with_stem(family).read_text())["vectors"]
        if "rounds" in vector
    ]
    assert len(published) == count
    for vector in published:
        cipher = ciphers.get(vector["cipher"])
        named = cipher.intermediates(*map(bytes.fromhex, cipher.inputs_in(vector)))
        assert [named[name].tobytes().hex() for name in ("round1", "round2")] == vector["rounds"][:2]


@pytest.mark.parametrize(
    ("name", "sbox"), [("pyjamask-96", "13652470"), ("pyjamask-128", "2d397ba6e0f4851c")]
)
def test_pyjamask_sbox_tables(name, sbox):
    cipher = ciphers.get(name)
    tables = cipher.attack_graph().tables
    outputs = sum(tables[f"y{row}"][0].astype(int) << cipher.rows - 1 - row for row in range(cipher.rows))
    assert "".join(f"{value:x}" for value in outputs) == sbox


def test_aes_example_of_the_standard():
    key, plaintext, ciphertext = map(bytes.fromhex, FIPS_197)
    assert ciphers.get("AES-128").encrypt(key, plaintext) == ciphertext
    last = aes.round_keys(np.frombuffer(key, np.uint8)[None])[-1]
    assert last.tobytes().hex() == "13111d7fe3944a17f307a78b4d2b30c5"
    assert aes.key_from_last_round_key(last).tobytes() == key


@pytest.mark.parametrize("name", ciphers.names(gadgets=True))
def test_batches_equal_single_blocks_and_decrypt(name, rng):
    cipher = ciphers.get(name)
    keys, texts, *tweaks = inputs = cipher.inputs_in(random_inputs(cipher, rng))
    encrypted = cipher.encrypt(*inputs)
    assert encrypted[7].tobytes() == cipher.encrypt(*(values[7].tobytes() for values in inputs))
    assert (cipher.encrypt(keys[7], texts, *tweaks)[7] == encrypted[7]).all()
    assert (cipher.decrypt(keys, encrypted, *tweaks) == texts).all()


@pytest.mark.parametrize("name", ciphers.names(gadgets=True))
def test_attack_graph_predicts_the_intermediates(name, rng):
    cipher = ciphers.get(name)
    inputs = random_inputs(cipher, rng)
    graph, named = cipher.attack_graph(), cipher.intermediates(**inputs)
    for signal, table in graph.tables.items():
        predicted = table[graph.public_words(inputs), graph.key_words(inputs["key"])]
        assert (predicted == slices(named[signal], graph.slice_bits)).all()


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("skinny-128-256", (bytes(16), bytes(16)), "needs a tweak of 16 bytes"),
        ("skinny-128-128", (bytes(16), bytes(16), bytes(16)), "takes no tweak"),
        ("small-psquare-0", (bytes(16), bytes([127] * 16)), "from 0 to 126"),
    ],
)
def test_tweaks_and_words_are_checked(name, arguments, message):
    with pytest.raises(InputError, match=message):
        ciphers.get(name).encrypt(*arguments)


@pytest.mark.parametrize(
    ("key", "block"),
    [(bytes(15), bytes(16)), (bytes(16), [256] * 16), (np.zeros((2, 16), int), np.zeros((3, 16), int))],
)
def test_wrong_sizes_are_refused(key, block):
    with pytest.raises(InputError):
        ciphers.get("aes-128").encrypt(key, block)
