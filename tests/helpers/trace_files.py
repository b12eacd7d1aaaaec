"""Small trace files of each format, written by the formats' libraries or from their specifications."""

import struct
import zipfile
from pathlib import Path

import h5py
import numpy as np
import scipy.io
import trsfile
import zarr
from trsfile.parametermap import TraceParameterMap
from trsfile.traceparameter import ByteArrayParameter


def named(traces, data):
    return {"traces": traces, "plaintext": data[:, :16], "ciphertext": data[:, 16:]}


def write_trs(path, traces, data):
    with trsfile.trs_open(path, "w") as file:
        for samples, row in zip(traces, data, strict=True):
            parameters = TraceParameterMap()
            parameters["INPUT"] = ByteArrayParameter(row[:16].tobytes())
            parameters["OUTPUT"] = ByteArrayParameter(row[16:].tobytes())
            file.append(trsfile.Trace(trsfile.SampleCoding.FLOAT, samples, parameters))


def write_hdf5(path, traces, data):
    with h5py.File(path, "w") as file:
        file["Traces"] = traces
        file["metadata/PlainText"], file["metadata/out"] = data[:, :16].astype(int), data[:, 16:]


def write_ascad(path, traces, data):
    record = [("plaintext", "u1", 16), ("ciphertext", "u1", 16), ("masks", "u1", 18), ("desync", "u4", (1,))]
    metadata = np.zeros(len(traces), record)
    metadata["plaintext"], metadata["ciphertext"] = data[:, :16], data[:, 16:]
    with h5py.File(path, "w") as file:
        for group, rows in (("Attack_traces", slice(None)), ("Profiling_traces", slice(5))):
            file[f"{group}/traces"], file[f"{group}/metadata"] = traces[rows], metadata[rows]
            file[f"{group}/labels"] = np.arange(len(traces))[rows]


def write_mat_73(path, traces, data):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in named(traces, data).items():
            file[name] = values.T
    with Path(path).open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\x02IM")


def mat_writer(arrange=dict, **options):
    return lambda path, traces, data: scipy.io.savemat(path, arrange(named(traces, data)), **options)


def zarr_writer(version):
    def write(path, traces, data):
        group = zarr.open_group(path, mode="w", zarr_format=version)
        for name, values in named(traces, data).items():
            group.create_array(name if name == "traces" else f"meta/{name}", data=values, chunks=(16, 8))

    return write


def write_cwp(path, traces, data):
    """Two enabled segments with padding, around one that is disabled."""
    folder = Path(f"{Path(path).stem}_data", "traces")
    folder.mkdir(parents=True, exist_ok=True)
    lines = ["[Trace Management]"]
    for number, rows in enumerate((slice(25), slice(3, 9), slice(25, None))):
        prefix, count = f"day_{9 - number}", len(traces[rows])
        (folder / f"config_{prefix}.cfg").write_text(
            f"[Trace Config]\nnumTraces = {count}\nprefix = {prefix}\nscopeSampleRate = 4000000\n"
        )
        np.save(folder / f"{prefix}traces", np.pad(traces[rows], ((0, 7), (0, 0))))
        np.save(folder / f"{prefix}textin", data[rows, :16])
        np.save(folder / f"{prefix}textout", data[rows, 16:])
        np.save(folder / f"{prefix}knownkey", np.array(None))
        lines += [f"tracefile{number} = {folder.parent}\\traces\\config_{prefix}.cfg"]
        lines += [f"enabled{number} = {number != 1}"]
    Path(path).write_text("\n".join([*lines, "[ChipWhisperer]", "[[General Settings]]"]))


def write_cw_zip(path, traces, data):
    write_cwp("p.cwp", traces, data)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in [Path("p.cwp"), *sorted(Path("p_data").rglob("*.*"))]:
            archive.writestr(zipfile.ZipInfo(f"saved/{file}"), file.read_bytes(), zipfile.ZIP_DEFLATED)


def write_csv(path, traces, data):
    lines = [["plaintext", "ciphertext", *(f"s{sample}" for sample in range(traces.shape[1]))]]
    for trace, row in zip(traces.tolist(), data, strict=True):
        lines.append([row[:16].tobytes().hex(), row[16:].tobytes().hex(), *map(repr, trace)])
    Path(path).write_text("".join(",".join(cells) + "\n" for cells in lines))


def write_folder(path, traces, data):
    Path(path).mkdir()
    for number, trace in enumerate(traces):
        np.save(f"{path}/capture{number}", trace)
    for name, rows in (("pText.txt", data[:, :16]), ("ciphertexts.hex", data[:, 16:])):
        Path(path, name).write_text("".join(row.tobytes().hex(" ") + "\n" for row in rows))


def write_lecroy(path, codes, gain=0.5, order="<", interval=1e-9):
    header, text, times = bytearray(b"WAVEDESC".ljust(346, b"\0")), b"a note", bytes(16 * len(codes))
    for offset, layout, *values in (
        (32, "2h", codes.itemsize - 1, order == "<"),
        (36, "7i", 346, len(text), 0, len(times), 0, 0, codes.nbytes),
        (116, "i", codes.size),
        (144, "i", len(codes)),
        (156, "2f", gain, 2),
        (176, "f", interval),
        (196, "48ss", b"V", b"S"),
    ):
        struct.pack_into(order + layout, header, offset, *values)
    samples = codes.astype(codes.dtype.newbyteorder(order)).tobytes()
    Path(path).write_bytes(b"#9000000000" + header + text + times + samples)


def write_tektronix(path, codes, summary=False):
    """Version 3, with four points before and after each frame."""
    frames = np.pad(codes.astype("<i2"), ((0, int(summary)), (4, 4)), constant_values=99)
    header, size = bytearray(b"\x0f\x0f:WFM#003".ljust(838 + 54 * (len(frames) - 1), b"\0")), frames[0].nbytes
    for offset, layout, *values in (
        (15, "Bi", 2, len(header)),
        (72, "I", len(frames) - 1),
        (122, "i", 2),
        (154, "H", summary),
        (168, "2d4xs", 0.5, -2, b"V"),
        (488, "2d4xs", 1e-9, 0, b"s"),
        (818, "5I", 0, 8, size - 8, size, size),
    ):
        struct.pack_into("<" + layout, header, offset, *values)
    Path(path).write_bytes(header + frames.tobytes())
