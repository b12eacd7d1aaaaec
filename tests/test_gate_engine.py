"""The netlist engine against the models' definitions, and against Icarus Verilog."""

import hashlib
import os

import numpy as np
import pytest
from helpers.verilog import as_verilog, icarus
from scipy import stats

from sca_lab.acquisition.netlist_scope import NetlistScope
from sca_lab.acquisition.plans import InputPlan
from sca_lab.acquisition.scope import Request
from sca_lab.acquisition.simulated import SimulatedSettings
from sca_lab.simulation.gates import schedule
from sca_lab.simulation.gates.drive import HIGH, LOW, Change, Drive
from sca_lab.simulation.gates.engine import Simulator, Stimulus
from sca_lab.simulation.gates.masks import Coding, shared
from sca_lab.simulation.gates.netlist import Kind, Netlist
from sca_lab.simulation.gates.planes import to_words
from sca_lab.simulation.gates.program import MODELS, compile_cycle
from sca_lab.targets.platforms import for_cipher
from sca_lab.targets.rtl.circuit import Circuit
from sca_lab.targets.target import MaskKeys

ORACLE_CYCLES = int(os.environ.get("SCA_LAB_ORACLE_CYCLES", 50))
LEAD, CYCLES, GROUPS = 2, 6, 3


def random_bench(rng, gates=300, flip_flops=40):
    """Inputs 2 and 3 are control, 4 to 11 data and 12 to 15 random. Flip-flops form chains and rings too."""
    first_gate = 16 + flip_flops
    kinds = [Kind.CONSTANT] * 2 + [Kind.INPUT] * 14 + [Kind.FLIP_FLOP] * flip_flops
    kinds = np.array([*kinds, *rng.integers(Kind.NOT, Kind.XOR + 1, gates)], np.uint8)
    a, b = (rng.random((2, len(kinds))) * np.arange(len(kinds))).astype(np.int32)
    a[16:first_gate] = rng.integers(0, rng.choice([first_gate, len(kinds)], flip_flops))
    a[16:19], a[19] = (17, 18, 16), 19
    a[:16], b[:first_gate], b[kinds == Kind.NOT] = 0, 0, 0
    initial = (kinds == Kind.FLIP_FLOP) & (rng.random(len(kinds)) < 0.5)
    nets = np.arange(len(kinds), dtype=np.int32)
    netlist = Netlist(kinds, a, b, initial, {"all": nets[2:16]}, {}, [], nets, nets, initial, {})
    changes = [Change(cycle, nets[2:4], rng.choice([LOW, HIGH], 2)) for cycle in range(-LEAD, 3)]
    changes += [Change(0, nets[4:12], np.arange(8)), Change(2, nets[4:9], [7, 6, LOW, HIGH, 4])]
    return netlist, Drive.of(LEAD, [*changes, Change(4, nets[6:8], [0, 1])], nets[12:16])


def run_engine(netlist, drive, groups, traces, counted, models=MODELS):
    """Counts as traces × cycles × models × groups, and values as traces × all cycles × nets."""
    data = np.random.default_rng(0).integers(0, 256, (traces.stop, 1), np.uint8)[traces.start :]
    stimulus = Stimulus(shared(data, traces, 1, Coding(8, False), None), Coding(8, False), np.uint64(5), True)
    channels = np.arange(len(models) * (groups.max() + 1)).reshape(len(models), -1, 1)
    simulator = Simulator(compile_cycle(netlist, models, groups, channels), drive)
    cycles, nets = (grid.ravel() for grid in np.mgrid[-LEAD:CYCLES, : len(netlist)])
    counts, seen = simulator.run(stimulus, traces, counted, cycles, nets)
    values = to_words(seen, 1, traces).reshape(len(traces), -1, len(netlist))
    return counts.reshape(len(traces), len(counted), len(models), -1), values, (simulator, stimulus)


def by_definition(netlist, inputs):
    """Each net's value, and its transitions under each model, by letting all gates step together."""
    is_register, is_input = netlist.kinds == Kind.FLIP_FLOP, netlist.kinds == Kind.INPUT
    now = np.tile(netlist.initial | (np.arange(len(netlist)) == 1), (len(inputs), 1)).astype(np.uint8)
    values, transitions = [], []
    for elapsed in range(inputs.shape[1]):
        before = now
        now = np.where(
            is_input, inputs[:, elapsed], np.where(is_register & (elapsed > 0), now[:, netlist.a], now)
        )
        passing = (now != before).astype(int)
        while True:
            a, b = now[:, netlist.a], now[:, netlist.b]
            after = np.choose(netlist.kinds, [now, now, now, 1 - a, a & b, a & (1 - b), a | b, a ^ b])
            if (after == now).all():
                break
            passing, now = passing + (after != now), after
        values.append(now)
        transitions.append([(now != before) * is_register, now != before, passing])
    return np.stack(values, axis=1), np.moveaxis(np.array(transitions), 2, 0)


@pytest.mark.parametrize("pruned", [True, False])
@pytest.mark.parametrize("seed", range(6))
def test_random_circuits_match_the_definitions(seed, pruned, monkeypatch):
    monkeypatch.setattr(schedule, "_MOST_STEPS", 10**6 * pruned)
    rng = np.random.default_rng(seed)
    (netlist, drive), counted, traces = random_bench(rng), range(seed % 3, CYCLES), range(500, 560)
    groups = rng.integers(0, GROUPS, len(netlist))
    counts, values, _ = run_engine(netlist, drive, groups, traces, counted)
    expected_values, transitions = by_definition(netlist, values)
    assert (values == expected_values).all()
    assert (counts == transitions[:, LEAD + counted.start :] @ np.eye(GROUPS)[groups]).all()
    assert (counts[..., 2, :] > counts[..., 1, :]).any()
    data, carried = values[:, LEAD, 4:12], np.zeros((len(traces), 12), np.uint8)
    for cycle in range(-LEAD, CYCLES):
        for net, source in drive.changes_in(cycle):
            carried[:, net] = source == HIGH if source < 0 else data[:, source]
        assert (values[:, LEAD + cycle, 2:12] == carried[:, 2:]).all()
    for at, model in enumerate(MODELS):
        assert (
            run_engine(netlist, drive, groups, traces, counted, [model])[0][:, :, 0] == counts[:, :, at]
        ).all()


def test_each_nets_excess_matches_the_definitions(rng):
    (netlist, drive), traces, sides = random_bench(rng), range(512, 1536), rng.integers(0, 3, 1024)
    _, values, (simulator, stimulus) = run_engine(
        netlist, drive, np.zeros(len(netlist), int), traces, range(1)
    )
    sums = np.zeros((2, CYCLES - 1, simulator.program.net_slots))
    simulator.compare(stimulus, traces, range(1, CYCLES), sides, sums)
    signed = by_definition(netlist, values)[1][:, LEAD + 1 :] * np.array([0, 1, -1])[sides, None, None, None]
    excess = signed.reshape(2, 512, *signed.shape[1:]).sum(axis=1)
    settled, passing = (sums[..., simulator.program.slot_of + copy] for copy in (0, len(netlist)))
    assert (settled == [excess[:, :, 1].sum(axis=0), (excess[:, :, 1] ** 2).sum(axis=0)]).all()
    assert (passing[0] == excess[:, :, 2].sum(axis=0))[:, netlist.is_gate].all()


def test_counts_beyond_sixteen_bits(rng):
    size, nets = 150_000, np.arange(150_000, dtype=np.int32)
    kinds = np.where(nets < 2, Kind.CONSTANT, np.where(nets < 11, Kind.INPUT, Kind.NOT)).astype(np.uint8)
    netlist = Netlist(
        kinds, 2 * (nets >= 11).astype(np.int32), 0 * nets, nets < 0, {}, {}, [], nets, nets, nets < 0, {}
    )
    drive = Drive.of(LEAD, [Change(0, nets[2:11], [HIGH, *range(8)])], nets[:0])
    counts, values, _ = run_engine(netlist, drive, 0 * nets, range(3), range(2))
    assert (counts[:, 0, 1:, 0] == size - 10 + values[:, LEAD, 3:11].sum(axis=1, dtype=int)[:, None]).all()
    assert not counts[:, 1].any()


def bits(values):
    return "".join(map(str, values[::-1]))


def test_glitches_match_icarus_with_unit_delays(rng):
    netlist, drive = random_bench(rng)
    counts, values, _ = run_engine(netlist, drive, np.zeros(len(netlist), int), range(1), range(CYCLES))
    # Sampling between the whole times sees every transition, and none that has no width.
    every = ", ".join(f"core.n{net}" for net in range(len(netlist)))
    cycles = "".join(
        f"clk = {int(number > 0)}; all <= 14'b{bits(row[2:16])}; "
        f'repeat (40) begin #1 $display("%b", {{{every}}}); #1 clk = 0; end\n'
        for number, row in enumerate(values[0])
    )
    bench = (
        f"module bench; reg clk; reg [13:0] all; flat core(clk, all); initial begin {cycles} end endmodule"
    )
    waves = np.array([list(line) for line in icarus(bench + "\n" + as_verilog(netlist, "#2"))])
    transitions = (waves[1:] != waves[:-1]).sum(axis=1)[40 * LEAD - 1 :].reshape(CYCLES, 40).sum(axis=1)
    assert transitions.tolist() == counts[0, :, 2, 0].tolist()


DESIGNS = [
    *(("small-psquare-1", "round" if shares < 3 else "half-round", shares) for shares in (1, 2, 3, 4)),
    *(("skinny-128-256", "128-bit" if shares < 3 else "32-bit", shares) for shares in (1, 2, 3, 4)),
    ("small-psquare-0", "round", 2),
    ("small-psquare-2", "half-round", 2),
    ("skinny-128-128", "32-bit", 2),
    ("skinny-128-384", "128-bit", 2),
    ("and-gadget", "hpc3", 3),
    *((cipher, "serial", 2) for cipher in ("pyjamask-96", "fantomas", "robin-star", "primate-80", "aes-128")),
    *((cipher, "serial", 2) for cipher in ("noekeon-indirect", "skinny-128-256", "small-psquare-1")),
    ("noekeon", "round", 2),
]


def inputs_of(circuit, traces):
    return InputPlan.usual(circuit.cipher, "profiling", 3, "oracle").inputs(traces)


def run_rtl(circuit, driven, shown):
    """Icarus on the Verilog as written. `driven` has each input's bits for each cycle."""
    ports = circuit.netlist.inputs
    display = "".join(f'$display("%b", core.{name});' for name in shown)
    cycles = "".join(
        "".join(f"{name} = {len(value)}'b{value};" for name, value in row.items()) + " tick;\n"
        for row in driven
    )
    bench = (
        "module bench; reg clk = 0;\n"
        + "".join(f"reg [{len(nets) - 1}:0] {name};\n" for name, nets in ports.items())
        + f"{circuit.top} #({', '.join(f'.{k}({v})' for k, v in circuit.parameters.items())}) "
        + f"core(.clk(clk), {', '.join(f'.{name}({name})' for name in ports)});\n"
        + f"task tick; begin #1 {display} clk = 1; #1 clk = 0; end endtask\n"
        + f"initial begin {cycles} end endmodule"
    )
    folder = circuit.manifest.folder
    lines = icarus(bench, "-I", folder, *(folder / source for source in circuit.manifest.sources))
    return [lines[at : at + len(shown)] for at in range(0, len(lines), len(shown))]


def engine_values(circuit, count, shown):
    """For each cycle from reset on, each of the named buses."""
    nets, lead, traces = np.concatenate(list(shown.values())), circuit.manifest.reset_cycles, range(700, 701)
    stimulus = circuit.ports.stimulus(traces, inputs_of(circuit, traces), MaskKeys.of(3, "oracle"))
    cycles = np.arange(-lead, count)
    _, seen = circuit._plain.run(
        stimulus, traces, range(0), cycles.repeat(len(nets)), np.tile(nets, len(cycles))
    )
    rows = (seen.reshape(len(cycles), len(nets), 32)[..., 700 % 32] >> (700 % 512 // 32)) & 1
    ends = np.cumsum([len(bus) for bus in shown.values()])[:-1]
    return [dict(zip(shown, map(bits, np.split(row, ends)), strict=True)) for row in rows]


@pytest.mark.parametrize(("cipher", "variant", "shares"), DESIGNS)
def test_every_register_and_output_matches_icarus_in_every_cycle(cipher, variant, shares):
    circuit = Circuit(for_cipher(cipher, "rtl"), shares, variant)
    netlist, count = circuit.netlist, min(ORACLE_CYCLES, circuit.latency + 3)
    registers = [netlist.owner(net) for net in np.flatnonzero(netlist.kinds == Kind.FLIP_FLOP)]
    shown = {signal.name: signal.nets for signal in registers} | netlist.outputs
    theirs = run_rtl(circuit, engine_values(circuit, count, netlist.inputs), shown)
    for cycle, (ours, expected) in enumerate(zip(engine_values(circuit, count, shown), theirs, strict=True)):
        # Icarus starts with unknown values, which must wash out: no design may rely on its power-up state.
        known = [
            (a, b)
            for a, b in zip("".join(ours.values()), "".join(expected), strict=True)
            if b != "x" or cycle > 12
        ]
        assert all(a == b for a, b in known), cycle
    assert "x" not in "".join(theirs[-1])


@pytest.mark.parametrize(
    ("cipher", "variant", "blocks"), [("small-psquare-2", "half-round", 2), ("skinny-128-128", "128-bit", 9)]
)
def test_a_full_pipeline_encrypts_every_block(cipher, variant, blocks, rng):
    circuit = Circuit(for_cipher(cipher, "rtl"), 2, variant)
    model, width, lead = circuit.cipher, circuit.cipher.word_bits, circuit.manifest.reset_cycles
    driven = engine_values(circuit, circuit.latency + blocks, circuit.netlist.inputs)
    texts = rng.integers(0, model.byte_values, (blocks, 2, 16), np.uint8)
    for row, shares in zip(driven[lead:], texts, strict=False):
        row |= {"start": "1", "plaintext": "".join(f"{word:0{width}b}" for word in shares.ravel()[::-1])}
    shown = run_rtl(circuit, driven, ["done", "ciphertext"])[lead:]
    outputs = [
        [int(text[at : at + width], 2) for at in range(0, len(text), width)][::-1]
        for done, text in shown
        if done == "1"
    ]
    given = inputs_of(circuit, range(700, 701))
    expected = model.encrypt(given["key"], model.unshare(texts), given.get("tweak"))
    assert np.array_equal(model.unshare(np.array(outputs, np.uint8).reshape(-1, 2, 16)), expected)


@pytest.mark.parametrize(
    ("coding", "codes"),
    [(Coding(8, False), range(256)), (Coding(7, True), range(127)), (Coding(7, True, True), range(1, 128))],
)
def test_shares_are_uniform_independent_and_add_up(coding, codes, rng):
    traces, size = range(100, 400_100), len(codes)
    values = np.column_stack([np.zeros(len(traces), np.uint8), rng.integers(0, size, len(traces), np.uint8)])
    shares = (
        to_words(shared(values, traces, 3, coding, np.uint64(9)), coding.bits, traces)
        .reshape(-1, 3, 2)
        .astype(int)
    )
    assert (shares.min(), shares.max()) == (codes[0], codes[-1])
    assert (
        (shares.sum(axis=1) % size if coding.prime else np.bitwise_xor.reduce(shares, axis=1)) == values
    ).all()
    shares %= size
    for first, second in (
        (shares[:, 0, 0], shares[:, 1, 0]),
        (shares[:, 2, 0], shares[:, 2, 1]),
        (shares[1:, 1, 0], shares[:-1, 1, 0]),
    ):
        assert stats.chisquare(np.bincount(first * size + second, minlength=size**2)).pvalue > 1e-4


def test_any_tile_is_the_same_whoever_reads_it():
    circuit = Circuit(for_cipher("square-gadget", "rtl"), 3)
    plan = InputPlan.usual(circuit.cipher, "profiling", 1, "tiles")
    dataset = NetlistScope(circuit, SimulatedSettings(noise=2)).capture(Request(plan, 2000, "gadget"))
    whole, part = dataset.read(), dataset.read(range(333, 1100), range(11, 25))
    assert (whole.traces[333:1100, 11:25] == part.traces).all()
    assert (whole.fields["probe_square"][333:1100] == part.fields["probe_square"]).all()
    quiet = (
        NetlistScope(circuit, SimulatedSettings(noise=0)).capture(Request(plan, 2000, "gadget")).read().traces
    )
    assert (whole.traces - quiet).std() == pytest.approx(2, rel=0.02)
    by_group = quiet.reshape(2000, -1, 3)
    assert (by_group[..., 0] == by_group[..., 1:].sum(axis=2)).all()


def test_stored_runs_still_resume():
    """They do only while the netlist, the manifest's hash and the traces stay the same."""
    circuit = Circuit(for_cipher("square-gadget", "rtl"), 3)
    plan = InputPlan.usual(circuit.cipher, "profiling", 1, "tiles")
    dataset = NetlistScope(circuit, SimulatedSettings(noise=0)).capture(Request(plan, 2000, "gadget"))
    target, traces = dataset.provenance["target"], hashlib.sha256(dataset.read().traces.tobytes()).hexdigest()
    hashes = [digest[:12] for digest in (target["netlist_sha256"], target["manifest_sha256"], traces)]
    assert hashes == ["1e10c351c296", "e68a1f50a29c", "9c5a2030f9c1"]
