"""What people type into a campaign or a manifest."""

import contextlib
from pathlib import Path

import pytest
from helpers.campaigns import edited_pyjamask, write
from hypothesis import given, settings
from hypothesis import strategies as st

from sca_lab import InputError
from sca_lab.campaign.plan import Plan
from sca_lab.campaign.schema import Campaign
from sca_lab.support.files import shipped_campaigns

TARGET = "target: {cipher: pyjamask-96, window: first-round}\n"


def load(text, *overrides):
    Path("c.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return Campaign.load("c.yaml", overrides)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            TARGET + "scope:\n  noize: 2",
            "line 3: scope.noize: 'noize' is not a setting here. Did you mean 'noise'?",
        ),
        (
            TARGET + "\nscope: {noise: loud}",
            "line 3: scope.noise: expected a number such as 2.5, but found 'loud'",
        ),
        (TARGET + "scope: {noise: -1}", "line 2: scope.noise: must be at least 0"),
        (TARGET + "scope: {noise: nan}", "line 2: scope.noise: expected a finite number"),
        (TARGET + "scope: {noise: 2,5}", "write 20_000 or 2.5"),
        (TARGET + "scope: {model: transitions}", "Did you mean 'transition'?"),
        (TARGET + "scope: 3", "line 2: scope: expected a section"),
        (TARGET + "seed: 1\nseed: 2", "line 3: 'seed' is given twice"),
        (TARGET + "scope:\n\tnoise: 2", "line 3: not valid YAML"),
        (TARGET + "---\nseed: 2", "second document"),
        (
            "target:\n  cipher: pyjamas-128",
            "line 2: target.cipher: There is no cipher 'pyjamas-128'. Did you mean 'pyjamask-128'?",
        ),
        ("target: {cipher: and-gadget}", "No cortex-m4 target for and-gadget"),
        ("target: {cipher: pyjamask-96, shares: 129}", "at most 128"),
        ("target: {cipher: pyjamask-96, variant: hardend}", "Did you mean 'hardened'?"),
        ("target: {cipher: pyjamask-96, window: first_round}", "Did you mean 'first-round'?"),
        ("target: {cipher: pyjamask-96, claimed_order: 2}", "cannot hide order 2"),
        ("seed: 1", "names nothing to run"),
        (
            TARGET + "datasets:\n  profilling: {}",
            "line 3: datasets.profilling: is not the name of an input plan",
        ),
        (TARGET + "datasets:\n  attack: {traces: lots}", "line 3: datasets.attack.traces: expected a count"),
        (TARGET + "datasets:\n  attack: {traces: 1.000}", "thousands separator"),
        (TARGET + "datasets:\n  attack: {traces: 200G}", "at most 100000000000"),
        (TARGET + "datasets:\n  attack: {key: 0011}", "has 2 bytes, but pyjamask-96 needs 16"),
        (TARGET + "datasets:\n  ../up: {plan: attack}", "folder's name"),
        (TARGET + "datasets:\n  attack: {file: x.npy, store: false}", "does not apply to a 'file'"),
        (
            TARGET + "datasets: {attack: {}}\nanalyses: {sasca: {}}",
            "line 3: analyses.sasca.profiling: needs a dataset 'profiling'",
        ),
        (
            TARGET + "analyses:\n  tvla:\n    orders:\n      - 1\n      - 5",
            "line 6: analyses.tvla.orders.1: must be at most 4",
        ),
        (TARGET + "analyses: {tvla: {samples: '0:99999'}}", "has samples 0:"),
        ("- a list", "is not a campaign"),
        ("", "is not a campaign"),
        ("a: " + "[" * 40 + "]" * 40, "nested more than 32"),
        ("a: " + "[" * 100_000, "nest"),
        ("#" * 1_000_001, "larger than 1 MB"),
        (
            "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(25)),
            "aliases expand",
        ),
        ("seed: !!python/object/apply:os.getpid []", "expected a whole number"),
    ],
    ids=lambda value: value[-30:],
)
def test_errors_name_file_line_and_cure(text, message, cli):
    Path("c.yaml").write_text(text)
    output = cli("run", "c.yaml", code=2)
    assert "c.yaml" in output
    assert message in output
    assert not Path("runs").exists()


def test_too_little_disk_is_refused_before_anything_is_written(cli):
    assert "store: false" in cli(
        "run", write(target={"cipher": "pyjamask-96"}, datasets={"attack": {"traces": "50G"}}), code=1
    )
    assert not Path("runs").exists()


@pytest.mark.parametrize("typed", ["00112233", "1e10", "0x1E10", "12345678", "000010"])
def test_hex_stays_as_typed(typed):
    assert load(f"datasets: {{attack: {{key: {typed}}}}}").datasets["attack"].key == bytes.fromhex(
        typed.removeprefix("0x")
    )


@pytest.mark.parametrize(
    "text",
    [
        "Scope: {Model: VALUE, ADC-Bits: 8}\nDatasets: {Fixed_vs_Random: {Traces: "
        "20K}}\nanalyses: {TVLA: yes}",
        "\ufeff---\r\nscope:\r\n  model: value\r\n\r\n  adc_bits: '8'\r\ndatasets:\r\n  "
        "fixed-vs-random:\r\n    traces: 20,000\r\nanalyses:\r\n  tvla:\r\n---\r\n",
        "scope: {<<: {model: value, adc_bits: 9}, adc_bits: 8}\ndatasets: {fixed-vs-random: "
        "{traces: 2e4}}\nanalyses: {tvla: {}}",
        (
            "scope: {model: value, adc_bits: 8}\ndatasets: {fixed-vs-random: {traces: "
            "20_000}}\nanalyses: {tvla: {}}"
        ).encode("utf-16"),
    ],
)
def test_other_spellings_mean_the_same(text):
    expected = {
        "scope": {"model": "value", "adc_bits": 8},
        "datasets": {"fixed-vs-random": {"traces": 20000}},
        "analyses": {"tvla": {}},
    }
    assert load(text).as_typed() == {"name": "c", **expected}


def test_overrides():
    text = "datasets: {attack: &small {traces: 10}, profiling: *small}"
    campaign = load(text, "datasets.attack.traces=5k", "analyses.tvla.orders=[3, 1]", "Scope.Noise=0")
    assert [dataset.traces for dataset in campaign.datasets.values()] == [5000, 10]
    assert (campaign.analyses.tvla.orders, campaign.scope.noise) == ([1, 3], 0)
    with pytest.raises(InputError, match=r"--set scope\.nois=1: .* Did you mean 'noise'"):
        load(text, "scope.nois=1")


def test_switching_one_analysis_off_leaves_the_others(cli):
    assert cli("check", "plain-transition", "--set", "analyses.snr=false", "--json")["analyses"] == ["tvla"]
    assert "every analysis" in cli("check", "plain-transition", "--set", "analyses.tvla=false", code=2)


def test_struct_copies_and_clears_link_and_run(cli):
    copies = (
        "struct Big { masked_u32 row[50]; }; static struct Big first, second; "
        "first.row[49] = state[0]; state[0] = (masked_u32){0}; SCA_LABEL(a); second = first; SCA_LABEL(b); "
        "first = (struct Big){0}; SCA_LABEL(c); state[0] = second.row[49]; "
        "state[1].share[0] ^= first.row[49].share[0];"
    )
    manifest = edited_pyjamask(("SCA_LABEL(begin);", f"{copies} SCA_LABEL(begin);"))
    assert "its outputs are right" in cli("check", write(target={"manifest": manifest}))


def test_a_name_cannot_lead_out_of_the_runs_folder():
    assert load("name: ../../a b/c").default_run_folder == Path("runs/a-b-c")


@pytest.mark.parametrize("name", shipped_campaigns())
def test_shipped_campaigns_are_valid(name, cli):
    # Building every point of a sweep, or setting its noise by an SNR, would take minutes.
    campaign = Campaign.load(name)
    *_, last = campaign.runs().values() if campaign.sweep else [campaign]
    assert (campaign.name, Plan(last, calibrating=False).scope is not None) == (name, True)
    assert name in cli("targets")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("entry: encrypt_block", "entry: encript_block", "Did you mean 'encrypt_block'?"),
        (
            "key: {symbol: key}",
            "key: {symbol: keys}",
            "inputs.key.symbol: no such variable. Did you mean 'key'?",
        ),
        ("stop: end}", "stop: ende}", "no such SCA_LABEL(ende)"),
        ("[pyjamask.c]", "[other.c]", "there is no file"),
        ("entry:", "defines: {BLOCK_WORDS: 5}\nentry:", "Define BLOCK_WORDS as 3"),
        ("entry:", "defines: {BLOCK_WORDS: 3}\nentry:", "32 bytes or more"),
        ("entry:", "extends: target.yaml\nentry:", "goes in a circle"),
        ("  plaintext: {symbol: state}\n", "", "inputs.plaintext: is missing"),
        ("  key: {", "  tweak: {symbol: key}\n  key: {", "has no such input"),
        ("word: 0}", "word: 0, planes: 3}", "do not make 3 equal planes"),
        ("word: 0}", "word: 0, planes: 2, bits: '9:17'}", "from the 16 of each plane"),
        ("word: 0}", "word: 0, lanes: 2}", "Give 'planes' too"),
    ],
)
def test_manifest_errors(old, new, message, cli):
    manifest = Path(edited_pyjamask())
    manifest.write_text(manifest.read_text().replace(old, new))
    assert message in cli("check", write(target={"manifest": str(manifest)}), code=2)


def test_an_emulation_fault_names_the_source_line(cli):
    manifest = edited_pyjamask(("SCA_LABEL(begin);", "SCA_LABEL(begin); *(volatile int *)0x40000000 = 1;"))
    assert "accesses 0x40000000, which is not mapped. It is in encrypt_block (pyjamask.c:" in cli(
        "check", write(target={"manifest": manifest}), code=1
    )


WORDS = [
    "name",
    "target",
    "shares",
    "scope",
    "noise",
    "datasets",
    "attack",
    "traces",
    "key",
    "analyses",
    "tvla",
    "pairs",
    "orders",
    "samples",
    "controls",
    "positive",
    "<<",
    "&a",
    "*a",
    "1e9",
    "0:9",
    "-1",
    "~",
    "true",
    "é",
    "9" * 5000,
]
TOKENS = st.sampled_from(
    [*WORDS, *": {", "}", ", ", "[", "]", "\n", "\n  ", ": ", "- ", "? ", "'", "#", "!!"]
)
TREES = st.recursive(
    st.sampled_from(WORDS),
    lambda inner: (
        st.lists(inner, max_size=2).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(st.sampled_from(WORDS[:17]), inner, max_size=3).map(
            lambda items: "{" + ", ".join(f"{k}: {v}" for k, v in items.items()) + "}"
        )
    ),
)


@settings(max_examples=1500)
@given(
    st.lists(TOKENS, max_size=25).map("".join) | TREES | st.binary(max_size=30),
    st.lists(st.lists(st.sampled_from([*WORDS, ".", "="]), max_size=5).map("".join), max_size=1),
)
def test_fuzzed_campaigns_load_or_give_an_input_error(text, overrides):
    with contextlib.suppress(InputError):
        campaign = load(text, *overrides)
        assert campaign.default_run_folder.parent == Path("runs")
