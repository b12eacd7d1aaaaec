"""Where things live on disk, and how to write them so that a kill leaves no half of a file."""

import hashlib
import json
import os
import re
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs

from sca_lab.support.errors import LabError

PACKAGE = Path(__file__).resolve().parent.parent


def shipped(folder: str) -> Path:
    """Such as `firmware`: at the top of a checkout, or inside an installed wheel."""
    in_checkout = (PACKAGE.parent / "pyproject.toml").exists() and (PACKAGE.parent / folder).exists()
    return PACKAGE.parent / folder if in_checkout else PACKAGE / "shipped" / folder


def shipped_campaigns() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("campaigns").glob("*.yaml"))}


def cache_folder(*parts: str) -> Path:
    return Path(os.environ.get("SCA_LAB_CACHE") or platformdirs.user_cache_dir("sca-lab"), *parts).absolute()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path`, whole, once the block succeeds."""
    scratch = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}.partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def json_text(content: Any) -> str:
    """Indented, but with each list of numbers on one line."""
    text = json.dumps(content, indent=1, allow_nan=False)
    return re.sub(r"\[\n[-+\d.e,\s]+\]", lambda numbers: "".join(numbers[0].split()), text) + "\n"


def write_json(path: Path, content: Any) -> None:
    with replacing(path) as scratch:
        scratch.write_text(json_text(content), encoding="utf-8")


def fingerprint(content: Any) -> str:
    """SHA-256 of anything that JSON can hold, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def require_free_disk(folder: Path, needed: int, cure: str) -> None:
    folder = folder.absolute()
    free = shutil.disk_usage(next(path for path in (folder, *folder.parents) if path.exists())).free
    if needed > free:
        raise LabError(
            f"The traces need up to {needed / 1e9:,.1f} GB, but the disk of {folder} has "
            f"{free / 1e9:,.1f} GB free. {cure}"
        )
