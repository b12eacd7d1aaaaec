"""The `init` command: a working project to edit."""

import shutil
from pathlib import Path

from sca_lab.support.errors import InputError, suggest
from sca_lab.support.files import shipped


def init(folder: str | Path = ".", example: str = "c") -> list[Path]:
    """Copy a shipped example into `folder`, and return its files. Nothing is overwritten."""
    known = {path.parent.name: path.parent for path in sorted(shipped("examples").glob("*/campaign.yaml"))}
    if (name := example.strip().lower()) not in known:
        raise InputError(f"There is no example '{example}'. {suggest(example, known)}")
    if (folder := Path(folder)).exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder.")
    copies = {folder / path.name: path for path in sorted(known[name].iterdir()) if path.is_file()}
    if taken := [copy for copy in copies if copy.exists() or copy.is_symlink()]:
        raise InputError(f"{taken[0]} exists already. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for copy, original in copies.items():
        shutil.copyfile(original, copy)
    return list(copies)
