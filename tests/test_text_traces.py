"""CSV and hex files as people and instruments save them."""

from pathlib import Path

import numpy as np
import pytest
from helpers.trace_files import write_csv

import sca_lab

TRACES = np.random.default_rng(2).normal(size=(12, 20)).round(4)
INPUTS = np.random.default_rng(3).integers(0, 256, (12, 32), np.uint8)
HEX = [row[:16].tobytes().hex() for row in INPUTS]


def table(*header, rows=TRACES, separator=",", before=lambda number: ""):
    lines = [before(number) + separator.join(map(str, row)) for number, row in enumerate(rows.tolist())]
    return "\n".join([*header, *lines]) + "\n"


def opened(text, fields=None):
    Path("t.csv").write_text(text, encoding="utf-8")
    return sca_lab.open_traces("t.csv", fields)


def numbered(prefix, count=20):
    return ",".join(f"{prefix}{number}" for number in range(count))


@pytest.mark.parametrize(
    "text",
    [
        table(),
        table(separator="  "),
        table(separator="\t").replace(".", ","),
        table(separator=" ").replace(".", ","),
        table("sep=;", "Capture of 3 May", "", separator=";").replace(".", ",").replace("\n", "\r\n\r\n"),
        "\ufeff" + table(separator='","', before=lambda _: '"').replace("\n", '"\n'),
        table("# " + numbered("s")),
        table(numbered("")),
        table("time," + numbered("s"), before=lambda number: f"{number * 0.5},"),
        table(numbered("s"), ",".join("-" * 20)),
        table(",".join(numbered("s").split(",")[::-1]), rows=TRACES[:, ::-1]),
        table(numbered("trace", 12) + ",Time", rows=np.column_stack([TRACES.T, np.arange(20) / 4])),
        table("," + numbered(""), before=lambda number: f"{number},"),
        table("Trace," + numbered("Sample "), before=lambda number: f"{number + 1},"),
        table("file," + numbered("s"), before=lambda number: f"run{number}.bin,"),
        table(numbered("trace", 12), rows=TRACES.T),
        table("time," + numbered("trace", 12), rows=TRACES.T, before=lambda number: f"{number * 2e-9},"),
        table(rows=TRACES.T, before=lambda number: f"{number * 2e-9},"),
    ],
    ids=lambda text: repr(text[:20]),
)
def test_layouts(text):
    source = opened(text)
    assert np.array_equal(source.read().traces, TRACES)
    assert not source.fields


@pytest.mark.parametrize(
    ("header", "before", "interval"),
    [
        (["Time,Channel A", "(us),(V)", ""], lambda n: f"{n / 4},", 2.5e-7),
        (["x-axis,1", "second,Volt"], lambda n: f"{n / 4:+E},", 0.25),
        (
            ["LECROYWR,1,Waveform", "Segments,1,SegmentSize,240", "#1,3-May-2020,0", "Time,Ampl"],
            lambda n: f"{n / 4},",
            0.25,
        ),
        (
            [],
            lambda n: (
                ("Record Length,240,Points" if n == 0 else "Source,CH1," if n < 4 else ",,") + f",{n / 4},"
            ),
            0.25,
        ),
    ],
)
def test_scope_dialects(header, before, interval):
    source = opened(table(*header, rows=TRACES.reshape(-1, 1), before=before))
    assert np.array_equal(source.read().traces, TRACES.reshape(1, -1))
    assert source.scale["sample_interval"] == interval


@pytest.mark.parametrize("separator", [", ", " , ", " ,"])
def test_spaces_around_commas(separator):
    assert opened("1,2\n5,-3\n".replace(",", separator)).read().traces.tolist() == [[1, 2], [5, -3]]


def test_over_range_marks_stay_infinite():
    assert opened("Time;A\n0;∞\n1;0,5\n2;-Infinity\n").read().traces.tolist() == [[np.inf, 0.5, -np.inf]]


def test_named_columns_are_fields_and_not_samples():
    def before(number):
        return (
            f"{('Fixed', 'random')[number % 2]},21.5,{'00' * 16},{','.join(map(str, INPUTS[number, :16]))},"
        )

    batch = opened(table(f"group,temperature,key,{numbered('pt', 16)},{numbered('s')}", before=before)).read()
    assert np.array_equal(batch.traces, TRACES)
    assert np.array_equal(batch.fields["plaintext"], INPUTS[:, :16])
    assert batch.fields["group"].tolist() == [0, 1] * 6
    assert (batch.fields["key"].shape, batch.fields["temperature"][0]) == ((12, 16), 21.5)


def test_the_inputs_tell_rows_from_columns_unless_they_may_be_a_longer_list():
    Path("p.txt").write_text("\n".join(HEX))
    assert np.array_equal(opened(table(rows=TRACES.T), {"plaintext": "p.txt"}).read().traces, TRACES)
    with pytest.raises(sca_lab.InputError, match=r"--field traces=traces\.T"):
        opened(table(rows=TRACES.T[:5]), {"plaintext": "p.txt"})
    turned = opened(table(rows=TRACES.T[:5]), {"plaintext": "p.txt", "traces": "traces.T"})
    assert np.array_equal(turned.read().traces, TRACES[:, :5])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table("1,2"), "line 1: it has 2 values"),
        (table().replace(str(TRACES[0, 0]), "oops"), "line 1: 'oops' in column 1"),
        (table().replace(str(TRACES[11, 3]), ""), "line 12: '' in column 4"),
        (table().replace(str(TRACES[0, 0]), "#DIV/0!"), "line 1: '#DIV/0!'"),
        (table().replace("\n", "mV\n"), "mV' in column 20 is not a plain number"),
        (table() + "end of capture\n", "line 13"),
        ("1,234;2,345\n3,456;4,567\n", "decimals or thousands"),
        ("time,v\n0,1\n1,1\n2,1\n0,1\n1,1\n2,1\n", "do not rise evenly"),
        (table().encode("utf-16").decode("latin-1"), "not UTF-8"),
        ("", "no rows"),
    ],
    ids=range(10),
)
def test_bad_tables_name_the_line(text, message):
    with pytest.raises(sca_lab.InputError, match=message):
        opened(text)


@pytest.mark.parametrize(
    "lines",
    [
        HEX,
        ["Plaintexts", "", *(f" 0x{text.upper()}\r" for text in HEX), ""],
        [f"Plaintext: {bytes.fromhex(text).hex(' ')}" for text in HEX],
        [", ".join(f"0x{byte:02x}" for byte in bytes.fromhex(text)) for text in HEX],
        [",".join(map(str, bytes.fromhex(text))) for text in HEX],
        [str(list(bytes.fromhex(text))) for text in HEX],
        ["Nr;Ciphertext;Plaintext", *(f"{number};{text[::-1]};{text}" for number, text in enumerate(HEX))],
    ],
)
def test_lists_of_inputs(lines):
    Path("p.txt").write_text("\n".join(lines))
    assert np.array_equal(opened(table(), {"plaintext": "p.txt"}).read().fields["plaintext"], INPUTS[:, :16])


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["g" + HEX[0][1:], *HEX], "line 1: expected 16 bytes"),
        ([*HEX[:5], HEX[5][2:], *HEX[6:]], "line 6: expected 16 bytes"),
        ([numbered("", 16), *(str(list(row[:16])) for row in INPUTS.tolist())], "a header or an input"),
        (["11 22 33 44"], "hex or decimal"),
    ],
)
def test_bad_lists_of_inputs(lines, message):
    Path("p.txt").write_text("\n".join(lines))
    with pytest.raises(sca_lab.InputError, match=message):
        opened(table(), {"plaintext": "p.txt"})


def test_a_campaign_finds_its_files_beside_itself(cli):
    Path("lab").mkdir()
    write_csv("lab/t.csv", np.tile(TRACES, (10, 1)), np.tile(INPUTS, (10, 1)))
    Path("lab/labels.csv").write_text("gain,set\n" + "3,0\n3,1\n" * 60)
    Path("lab/c.yaml").write_text(
        'datasets: {fixed-vs-random: {file: t.csv, fields: {group: "labels.csv:set"}}}'
    )
    assert cli("analyze", "lab/c.yaml", "--json")["tvla"]["group_sizes"] == [60, 60]
