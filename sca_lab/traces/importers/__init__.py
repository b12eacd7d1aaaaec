"""Other people's trace files, read in place or copied into a store without loss of precision."""

import logging
from collections.abc import Mapping
from pathlib import Path

from sca_lab.support.errors import InputError
from sca_lab.traces.batch import Origin, TraceSource
from sca_lab.traces.importers.arrays import Contents
from sca_lab.traces.importers.file_source import FileSource
from sca_lab.traces.importers.folders import read_folder
from sca_lab.traces.importers.formats import read_file, refusing_damage
from sca_lab.traces.importers.zarr_arrays import is_zarr, read_zarr
from sca_lab.traces.store import Store, is_store
from sca_lab.traces.store_writer import write_store


def open_traces(
    path: str | Path, fields: Mapping[str, str] | None = None, origin: Origin | None = None
) -> TraceSource:
    """A store, or a file or folder in one of the formats of docs/traces.md.

    `fields` says where a file's fields are, as `--field` does. What was inferred is logged.
    """
    path = Path(path)
    if is_store(path):
        if fields or origin:
            raise InputError(
                f"{path} is a store, whose fields and origin were set when it was written. Leave them out."
            )
        return Store(path)
    source = FileSource(path, _contents(path), fields or {}, origin or "imported")
    for note in source.notes:
        logging.getLogger(__name__).info("%s: %s", path.name, note)
    return source


def _contents(path: Path) -> Contents:
    if not path.is_dir():
        return read_file(path)
    if not is_zarr(path):
        return read_folder(path)
    with refusing_damage(path, "a zarr folder"):
        return read_zarr(path)


def import_traces(
    source: str | Path,
    store: str | Path,
    fields: Mapping[str, str] | None = None,
    origin: Origin | None = None,
) -> Store:
    return write_store(open_traces(source, fields, origin), store)
