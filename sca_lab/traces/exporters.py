"""A dataset as a file for other tools. Every value is kept, or the export is refused."""

import math
import zipfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sca_lab.support.errors import InputError
from sca_lab.support.files import replacing, require_free_disk
from sca_lab.support.progress import progress
from sca_lab.support.threads import ordered_map, split
from sca_lab.traces import description
from sca_lab.traces.batch import Batch, Layout, TraceSource
from sca_lab.traces.importers import open_traces
from sca_lab.traces.importers.trs import PARAMETER_TYPES, SAMPLE_TYPES, SET_PARAMETER

_BATCH_BYTES = 1 << 26
_TRS_NAMES = {"plaintext": "INPUT", "ciphertext": "OUTPUT"}
_INSTEAD = "Export to .h5 or .npz instead."


def export_traces(
    source: str | Path | TraceSource, file: str | Path, fields: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """Write a store, trace file or open dataset in the format that the name of `file` ends in."""
    path = Path(file)
    if (suffix := path.suffix.lower()) not in _FORMATS:
        raise InputError(f"Cannot export to {path}: its name must end in one of {', '.join(_FORMATS)}.")
    if path.exists():
        raise InputError(f"{path} already exists, and is never overwritten. Choose another name.")
    if not isinstance(source, TraceSource):
        source = open_traces(source, fields)
    if not getattr(source, "is_complete", True):
        raise InputError(f"{source.name} is unfinished. Run the command that made it again to resume.")
    write, place_of = _FORMATS[suffix]
    places = {name: place_of(name) for name in source.fields}
    if len({description.NAME, *map(str.lower, places.values())}) <= len(places):
        raise InputError(f"Two fields of {source.name} would get one name in {path}. {_INSTEAD}")
    described = description.Description(
        origin=source.origin,
        places={"traces": "traces"} | places,
        layouts={places[name]: layout for name, layout in source.fields.items()},
        scale=source.scale,
    )
    require_free_disk(path, source.nbytes, "Free some space, or choose another folder.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as scratch:
        dtype = write(source, scratch, described)
    sizes = {"traces": source.n_traces, "samples": source.n_samples, "dtype": dtype.name}
    return {"file": str(path), **sizes, "fields": places}


def _batches(source: TraceSource, fields: list[str] | None = None) -> Iterator[Batch]:
    """Whole traces, in order."""
    fitting = max(_BATCH_BYTES * source.n_traces // source.nbytes, 1)
    parts = split(range(source.n_traces), min(source.batch_traces, fitting))
    with progress("Exporting", source.n_traces) as advance:
        for batch in ordered_map(lambda rows: source.read(rows, None, fields), parts, 4 * _BATCH_BYTES):
            yield batch
            advance(batch.first_trace + len(batch.traces))


def _layouts(source: TraceSource) -> dict[str, Layout]:
    return {"traces": Layout(source.dtype.name, (source.n_samples,))} | source.fields


def _write_hdf5(source: TraceSource, path: Path, described: description.Description) -> np.dtype:
    import h5py

    with h5py.File(path, "w") as file:
        file.attrs[description.NAME] = np.bytes_(described.model_dump_json().encode())
        datasets = {
            name: file.create_dataset(described.places[name], (source.n_traces, *layout.shape), layout.dtype)
            for name, layout in _layouts(source).items()
        }
        for batch in _batches(source):
            for name, values in {"traces": batch.traces, **batch.fields}.items():
                datasets[name][batch.first_trace : batch.first_trace + len(values)] = values
    return source.dtype


def _write_npz(source: TraceSource, path: Path, described: description.Description) -> np.dtype:
    with zipfile.ZipFile(path, "w") as archive:
        for name, layout in _layouts(source).items():
            if name == "traces":
                parts = (batch.traces for batch in _batches(source, []))
            else:
                parts = (fields[name] for fields in source.field_batches([name]))
            shape = tuple(map(int, (source.n_traces, *layout.shape)))
            header = {"descr": np.dtype(layout.dtype).str, "fortran_order": False, "shape": shape}
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.lib.format.write_array_header_1_0(file, header)
                for values in parts:
                    file.write(values.tobytes())
        with archive.open(f"{description.NAME}.npy", "w") as file:
            np.save(file, described.model_dump_json())
    return source.dtype


def _trs_type(dtype: Any, types: Mapping[str, str]) -> str:
    """The first that holds every value of `dtype`; else the widest of its kind, for values that fit."""
    same_kind = [
        name for name in types if (np.dtype(types[name]).kind == "f") == (np.dtype(dtype).kind == "f")
    ]
    return next((name for name in same_kind if np.can_cast(dtype, types[name])), same_kind[-1])


def _exactly(values: np.ndarray, dtype: np.dtype, what: str) -> np.ndarray:
    with np.errstate(all="ignore"):
        cast = values.astype(dtype, copy=False)
    if not np.can_cast(values.dtype, dtype) and not np.array_equal(cast, values, equal_nan=True):
        raise InputError(f"TRS has no {values.dtype}, and {dtype} would change {what}. {_INSTEAD}")
    return cast


def _write_trs(source: TraceSource, path: Path, described: description.Description) -> np.dtype:
    """trsfile writes the header; the records follow in batches, as its writer goes trace by trace."""
    import trsfile
    from trsfile import Header, parametermap, traceparameter

    coding = _trs_type(source.dtype, SAMPLE_TYPES)
    definitions, record = parametermap.TraceParameterDefinitionMap(), []
    for name, layout in source.fields.items():
        kind, size = _trs_type(layout.dtype, PARAMETER_TYPES), math.prod(layout.shape)
        definitions.append(described.places[name], traceparameter.ParameterType[kind], size)
        record.append((name, PARAMETER_TYPES[kind], layout.shape))
    if definitions.get_total_size() >= 1 << 15 or source.n_traces >= 1 << 31:
        raise InputError(f"TRS holds at most 2³¹ traces, with 32 KiB of fields each. {_INSTEAD}")
    about = parametermap.TraceSetParameterMap()
    about[SET_PARAMETER] = traceparameter.StringParameter(described.model_dump_json())
    axes = {"sample_interval": "SCALE_X", "time_unit": "LABEL_X", "gain": "SCALE_Y", "unit": "LABEL_Y"}
    headers = {
        "NUMBER_TRACES": source.n_traces,
        "NUMBER_SAMPLES": source.n_samples,
        "SAMPLE_CODING": trsfile.SampleCoding[coding],
        "LENGTH_DATA": definitions.get_total_size(),
        "TITLE_SPACE": 0,
        **{tag: source.scale[key] for key, tag in axes.items() if key in source.scale},
        "TRACE_PARAMETER_DEFINITIONS": definitions,
        "TRACE_SET_PARAMETERS": about,
    }
    trsfile.trs_open(str(path), "w", headers={Header[tag]: value for tag, value in headers.items()}).close()
    layout_of_record = np.dtype([*record, ("traces", SAMPLE_TYPES[coding], (source.n_samples,))])
    with path.open("ab") as file:
        for batch in _batches(source):
            records = np.empty(len(batch.traces), layout_of_record)
            for name, values in {"traces": batch.traces, **batch.fields}.items():
                records[name] = _exactly(values, layout_of_record[name].base, f"some values of '{name}'")
            records.tofile(file)
    return np.dtype(SAMPLE_TYPES[coding])


_FORMATS: dict[str, tuple[Callable[..., np.dtype], Callable[[str], str]]] = {
    ".trs": (_write_trs, lambda name: _TRS_NAMES.get(name, name.upper())),
    **dict.fromkeys((".h5", ".hdf5", ".hdf"), (_write_hdf5, str)),
    ".ets": (_write_hdf5, "metadata/{}".format),
    ".npz": (_write_npz, str),
}
