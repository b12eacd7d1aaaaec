import json
from pathlib import Path

import numpy as np
import pytest

from sca_lab import InputError, ciphers
from sca_lab.ciphers import aes
from sca_lab.ciphers.bits import planes, slices
from sca_lab.targets.platforms import in_tree

VECTORS = Path(__file__).with_name("data") / "pyjamask.json"
FIPS_197 = (
    "000102030405060708090a0b0c0d0e0f",
    "00112233445566778899aabbccddeeff",
    "69c4e0d86a7b0430d8cdb78070b4c55a",
)


COUNTS = {
    "pyjamask": 58,
    "ls-designs": 46,
    "primates": 180,
    "small-psquare": 24,
    "mid-psquare": 3,
    "aes": 2,
    "skinny": 24,
    "noekeon": 16,
}


def random_inputs(cipher, rng, count=50):
    return {
        name: cipher.as_bytes(cipher.numbers(rng.integers(0, 256, (count, size), np.uint8)))
        for name, size in cipher.input_sizes.items()
    }


def counts(cli, file, *options):
    outcome = cli("kat", file, *options, "--json")
    return outcome["passed"], outcome["failed"], outcome["skipped"]


@pytest.mark.parametrize("family", COUNTS)
def test_vectors_in_python(cli, family):
    assert counts(cli, VECTORS.with_stem(family), "--platform", "python") == (COUNTS[family], 0, 0)


@pytest.mark.parametrize(("shares", "variant"), [(2, "hardened"), (3, "plain"), (1, "plain")])
@pytest.mark.parametrize("family", COUNTS)
def test_vectors_in_firmware(cli, family, shares, variant):
    file, expected = VECTORS.with_stem(family), COUNTS[family]
    if family == "primates" and variant == "plain":  # all of them take a while, and the modes are the same
        file, expected = Path("v.json"), 20
        file.write_text(json.dumps(json.loads(VECTORS.with_stem(family).read_text())["permutations"]))
    options = "--platform", "cortex-m4", "--shares", shares, "--variant", variant
    assert counts(cli, file, *options) == (expected, 0, 0)


@pytest.mark.parametrize(
    ("cipher", "shares"), [("pyjamask-128", 5), ("pyjamask-96", 33), ("pyjamask-128", 128), ("fantomas", 4)]
)
def test_vectors_in_every_variant(cli, cipher, shares):
    family = VECTORS.with_stem("ls-designs") if cipher == "fantomas" else VECTORS
    vector = next(
        vector for vector in json.loads(family.read_text())["vectors"] if vector["cipher"] == cipher
    )
    Path("v.json").write_text(json.dumps([vector]))
    assert counts(cli, "v.json", "--platform", "cortex-m4", "--shares", shares) == (1, 0, 0)


def test_every_cipher_has_firmware():
    assert sorted(in_tree("cortex-m4")) == sorted(ciphers.names())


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
        (
            '[{"cipher": "aes-128", "key": "00", "plaintext": "", "ciphertext": ""}]',
            "needs a key of 16 bytes",
        ),
        ('[{"cipher": "ape-80", "plaintext": ""}]', "vector 1, key: it is missing"),
        ('[{"permutation": "p1", "level": 90}]', "a level of 80 or 120"),
        ('[{"permutation": "p1", "level": 80, "input": "ff"}]', "input: primate-80 needs 40 bytes"),
    ],
)
def test_bad_vector_files(cli, content, message):
    Path("v.json").write_text(content)
    assert message in cli("kat", "v.json", code=2)


@pytest.mark.parametrize(
    ("family", "count"),
    [("pyjamask", 2), ("skinny", 3), ("small-psquare", 3), ("ls-designs", 3), ("noekeon", 2)],
)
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
    outputs = sum(
        tables[f"y{row}"][0].astype(int) << cipher.state_rows - 1 - row for row in range(cipher.state_rows)
    )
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


@pytest.mark.parametrize("name", [name for name in ciphers.names(gadgets=True) if "mid-" not in name])
def test_attack_graph_predicts_the_intermediates(name, rng):
    cipher = ciphers.get(name)
    inputs = random_inputs(cipher, rng)
    graph, named = cipher.attack_graph(), cipher.intermediates(**inputs)
    for signal, table in graph.tables.items():
        predicted = table[graph.public_words(inputs), graph.key_words(inputs["key"])]
        assert (predicted == slices(named[signal], graph.slice_bits)).all()
    if graph.slice_bits == 8 and predicted.shape[1] % 8 == 0:
        for signal, table in graph.by_planes().tables.items():
            predicted = table[graph.public_words(inputs), graph.key_words(inputs["key"])]
            assert (predicted == slices(planes(named)[signal], 1)).all()


@pytest.mark.parametrize("name", ["fantomas", "robin-star", "noekeon", "noekeon-indirect"])
def test_cpa_guesses_lead_back_to_the_key(name, rng):
    key = rng.integers(0, 256, (1, 16), np.uint8)
    for model in ciphers.get(name).cpa_models().values():
        assert (model.to_key(model.key_words(key)[0]) == key[0]).all()


@pytest.mark.parametrize("name", ["primate-80", "primate-120", "ape-120", "gibbon-bs-80"])
def test_the_attacked_words_of_a_primate_hold_the_whole_key(name, rng):
    """A change to any one byte of the key changes them, and they have as many bits."""
    cipher = ciphers.get(name)
    keys = np.tile(rng.integers(0, 256, cipher.key_bytes, np.uint8), (255 * cipher.key_bytes + 1, 1))
    keys[1:].reshape(cipher.key_bytes, 255, -1)[
        np.arange(cipher.key_bytes), :, np.arange(cipher.key_bytes)
    ] ^= np.arange(1, 256, dtype=np.uint8)
    words = cipher.attack_graph().key_words(keys)
    assert (len(np.unique(words, axis=0)), 5 * words.shape[1]) == (len(keys), 8 * cipher.key_bytes)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("skinny-128-256", (bytes(16), bytes(16)), "needs a tweak of 16 bytes"),
        ("skinny-128-128", (bytes(16), bytes(16), bytes(16)), "takes no tweak"),
        ("small-psquare-0", (bytes(16), bytes([127] * 16)), "from 0 to 126"),
        ("mid-psquare-0", (bytes(16), b"\x7f\xff\xff\xff" * 4), "words below 0x7fffffff"),
        ("fantomas-cbc", (bytes(16), bytes(17), bytes(16)), "a multiple of 16 bytes, not 17"),
        ("robin-ctr", (bytes(16), b"", bytes(16), b"ad"), "takes no associated data"),
        ("gibbon-80", (bytes(10), b"", bytes(16)), "needs a nonce of 10 bytes, not 16"),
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
