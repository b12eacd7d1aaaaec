"""The run folder, and the rule that what is in it is never mixed with or replaced by other data."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sca_lab.campaign.schema import Campaign
from sca_lab.support.documents import Document
from sca_lab.support.errors import InputError
from sca_lab.support.files import fingerprint, json_text, write_json
from sca_lab.traces.store_writer import sole_writer

RESULTS_FORMAT = 1


def _differences(old: Any, new: Any, path: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), f"{path}.{key}" if path else key)
    elif old != new:
        yield f"{path} has changed" if len(f"{old}{new}") > 100 else f"{path} was {old} and is now {new}"


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.record, self.results, self.report = (
            self.path / name for name in ("run.json", "results.json", "report.html")
        )
        self.curves = self.path / "t-values.npz"
        self.saved_states = self.path / "state"

    def store(self, dataset: str) -> Path:
        return self.path / f"{dataset}.zarr"

    def _read(self, file: Path, *keys: str) -> dict[str, Any]:
        try:
            content = json.loads(file.read_bytes())
        except ValueError:
            content = None
        if not (isinstance(content, dict) and all(key in content for key in ("format", *keys))):
            raise InputError(
                f"{file} is damaged, or is not sca-lab's. Restore it, or choose another folder with --out."
            )
        if content["format"] != RESULTS_FORMAT:
            raise InputError(
                f"{file} has format {content['format']}, from a newer sca-lab. Upgrade to read it."
            )
        return content

    def campaign(self, overrides: list[str]) -> Campaign:
        """The one that last ran here."""
        record = self._read(self.record, "campaign", "campaign_folder")
        return Campaign.of(
            Document(str(self.record), record["campaign"]), Path(record["campaign_folder"]), overrides
        )

    @property
    def holds_sweep(self) -> bool:
        return self.record.is_file() and "sweep" in self._read(self.record, "campaign")["campaign"]

    def read_results(self) -> dict[str, Any]:
        if not self.results.exists():
            raise InputError(f"{self.path} has no results yet. Run `sca-lab analyze` first.")
        return self._read(self.results, "verdict", "campaign")

    def known_datasets(self, identities: dict[str, Any], sweep: bool = False) -> dict[str, Any]:
        """The identities of the datasets that have run here. Refuses any that would now have other traces.
        A `sweep` may take over a comparison without its runs, as a repository keeps one."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(
                f"{self.path} is a file, so it cannot be the run folder. Choose another with --out."
            )
        if not self.record.exists():
            if sweep and self.results.exists() and "runs" in self.read_results():
                return {}
            if foreign := next(
                (file for file in (self.results, self.report, self.saved_states) if file.exists()), None
            ):
                raise InputError(
                    f"{foreign} exists, but {self.path} is not a run folder. Choose another with --out."
                )
            return {}
        known: dict[str, Any] = self._read(self.record, "datasets")["datasets"]
        for name, identity in identities.items():
            if changes := list(_differences(known.get(name, identity), identity)):
                raise InputError(
                    f"{self.path} holds the dataset '{name}' of a different campaign: "
                    f"{'; '.join(changes[:4])}. "
                    "Nothing was changed. Choose another folder with --out, or delete this one."
                )
        return known

    @contextmanager
    def claimed_for(self, campaign: Campaign, identities: dict[str, Any]) -> Iterator[None]:
        sweep = bool(campaign.sweep)
        self.known_datasets(identities, sweep)  # before the lock too, so that a refusal leaves no file behind
        self.path.mkdir(parents=True, exist_ok=True)
        with sole_writer(self.path / ".lock", self.path):
            record = {"campaign": campaign.as_typed(), "campaign_folder": str(campaign.folder)}
            write_json(
                self.record,
                {
                    "format": RESULTS_FORMAT,
                    **record,
                    "datasets": self.known_datasets(identities, sweep) | identities,
                },
            )
            yield

    def write_results(self, results: dict[str, Any]) -> dict[str, Any]:
        """Results that differ from these move to `earlier/`, with their report. Returns the new ones as
        they read back."""
        results = json.loads(json.dumps({"format": RESULTS_FORMAT, **results}))
        if self.results.exists() and (old := self.results.read_text("utf-8", "replace")) != json_text(
            results
        ):
            earlier = self.path / "earlier" / fingerprint(old)[:12]
            earlier.mkdir(parents=True, exist_ok=True)
            for file in (self.report, self.curves, self.results):
                if file.exists():
                    shutil.move(file, earlier / file.name)
        write_json(self.results, results)
        return results


class Results(dict[str, Any]):
    """The content of results.json; `folder` is where it is."""

    def __init__(self, content: dict[str, Any], folder: RunFolder) -> None:
        super().__init__(content)
        self.folder = folder.path

    @property
    def verdict(self) -> str:
        return str(self["verdict"])
