"""The campaign file. docs/campaigns.md describes every setting."""

import re
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, field_validator

from sca_lab.acquisition.plans import PlanKind, Varied
from sca_lab.acquisition.simulated import SimulatedSettings
from sca_lab.campaign.sweep import Point, labels_of, points_of
from sca_lab.sasca.attack import AttackSettings
from sca_lab.sasca.cpa import CpaSettings
from sca_lab.sasca.snr import SnrSettings
from sca_lab.support import documents, limits
from sca_lab.support.errors import InputError, suggest
from sca_lab.support.files import shipped_campaigns
from sca_lab.support.settings import Count, Hex, Settings, parse_count
from sca_lab.targets.target import Usage
from sca_lab.traces.batch import Origin
from sca_lab.traces.importers.file_source import is_hex
from sca_lab.traces.preprocessing import PreprocessSettings
from sca_lab.tvla.settings import TvlaSettings


def _folder_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise ValueError(
            f"'{name}' becomes a folder's name, so it may have only letters, digits, '.', '_' and '-'."
        )
    return name


def _dataset_name(name: str) -> str:
    return _folder_name(name.strip().lower().replace("_", "-"))


DatasetName = Annotated[str, AfterValidator(_dataset_name)]
Traces = Annotated[Count, Field(ge=1, le=limits.TRACES)]


class Target(Settings):
    cipher: str | None = None
    manifest: str | None = None
    platform: Literal["cortex-m4", "rv32imc", "rtl"] | None = None
    shares: int | None = Field(None, ge=1, le=limits.SHARES)
    variant: Annotated[str, AfterValidator(str.lower)] | None = None
    optimisation: Literal["O0", "O1", "O2", "O3", "Os"] = "O2"
    window: str | None = None
    claimed_order: int | None = Field(None, ge=1)
    operation: Literal["encrypt", "decrypt"] = "encrypt"
    message_bytes: Count | None = Field(None, ge=1, le=limits.MESSAGE_BYTES)
    ad_bytes: Count | None = Field(None, ge=0, le=limits.MESSAGE_BYTES)

    @property
    def usage(self) -> Usage:
        return Usage(self.operation, self.message_bytes, self.ad_bytes)


class Dataset(Settings):
    traces: Traces | None = None
    groups: str | None = None
    # For traces that the campaign acquires:
    store: bool | None = None
    plan: PlanKind | None = None
    vary: Varied | None = None
    plaintext: Hex | None = None
    key: Hex | None = None
    tweak: Hex | None = None
    nonce: Hex | None = None
    ad: Hex | None = None
    window: str | None = None
    masks: bool | None = None
    # For traces from a file:
    file: str | None = None
    fields: dict[str, str] | None = None
    origin: Origin | None = None
    skip: Count | None = Field(None, ge=0)


class Preprocess(PreprocessSettings):
    reference: DatasetName | None = None


class EachNet(Settings):
    traces: Traces = 1_000_000


class Tvla(TvlaSettings):
    dataset: DatasetName | None = None
    nets: Annotated[EachNet | None, BeforeValidator(Settings.switched)] = None


class Snr(SnrSettings):
    dataset: DatasetName | None = None


class Cpa(CpaSettings):
    dataset: DatasetName | None = None


class Sasca(AttackSettings):
    profiling: DatasetName = "profiling"
    attack: DatasetName = "attack"


class Cost(Settings):
    board: Literal["ice40"] | None = None


class Analyses(Settings):
    tvla: Tvla | None = None
    snr: Snr | None = None
    cpa: Cpa | None = None
    sasca: Sasca | None = None
    cost: Cost | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _switch(cls, given: Any) -> Any:
        return Settings.switched(given)


class Controls(Settings):
    positive: bool | DatasetName = Field(True, union_mode="left_to_right")
    negative: bool = True
    traces: Traces = 50_000


def _count_or_beyond(given: Any) -> Any:
    text = str(given).strip()
    return f">{parse_count(text[1:].strip())}" if text.startswith(">") else parse_count(text)


CountOrBeyond = Annotated[int | str, BeforeValidator(_count_or_beyond)]


class Published(Settings):
    """Figures from elsewhere, which a comparison puts beside this run's."""

    source: str
    mean_snr: float | None = None
    median_snr: float | None = None
    traces_to_detect: CountOrBeyond | None = None
    traces_to_rank_1: CountOrBeyond | None = None
    cycles: Count | None = None
    cycles_slow_generator: Count | None = None
    cycles_per_byte: float | None = None
    code_bytes: Count | None = None
    ram_bytes: Count | None = None
    area_ge: Count | None = None
    and_gates: Count | None = None
    and_gadgets: Count | None = None


class Campaign(Settings):
    name: str = Field(min_length=1, max_length=200)
    seed: int = Field(0, ge=0, lt=1 << 63)
    target: Target = Target()
    scope: SimulatedSettings = SimulatedSettings()
    datasets: dict[DatasetName, Dataset] = Field(default_factory=dict)
    preprocess: Annotated[Preprocess | None, BeforeValidator(Settings.switched)] = None
    analyses: Analyses | None = None
    controls: Controls = Controls()
    published: Published | None = None
    sweep: list[Point] | None = None

    _document: documents.Document = PrivateAttr()
    _folder: Path = PrivateAttr()

    @classmethod
    def load(cls, campaign: str | Path, overrides: Sequence[str] = ()) -> Self:
        """From a file, or by the name of a shipped campaign. Each override is `a.b=VALUE`."""
        path = locate(campaign)
        document = documents.read(path, "campaign")
        if document.get("sources") or document.get("extends"):
            raise InputError(
                f"{path} is a manifest. Run a campaign that has 'target: {{manifest: {path.name}}}'."
            )
        if not document.get("name"):
            document.data[documents.spelling(document.data, "name")] = path.stem
        return cls.of(document, path.absolute().parent, overrides)

    @classmethod
    def of(cls, document: documents.Document, folder: Path, overrides: Sequence[str] = ()) -> Self:
        for assignment in overrides:
            document.override(assignment)
        points = points_of(document, overrides)
        document.data.pop(documents.spelling(document.data, "sweep"), None)
        document.data |= {"sweep": points} if points else {}
        campaign = cls.from_document(document)
        campaign._document, campaign._folder = document, folder
        if len(document.get("datasets") or ()) != len(campaign.datasets):
            raise campaign.error(
                ("datasets",), "two names differ only in letter case or in '-' and '_'. Rename one."
            )
        return campaign

    def runs(self) -> dict[str, Self]:
        """The campaign of each point of the sweep, by the name of its folder."""
        points, base, runs = self.sweep or [], self._document, {}
        shared = {key: value for key, value in base.data.items() if key != "sweep"}
        places = {path: place for path, place in base.places.items() if path[0] != "sweep"}
        for number, (label, point) in enumerate(zip(labels_of(points), points, strict=True), 1):
            document = documents.Document(base.source, dict(shared), dict(places))
            for setting, value in ({"name": label} | point).items():
                place = f"{base.place(('sweep', setting))} (sweep, run {number})"
                document.assign(tuple(setting.split(".")), value, place)
            runs[label] = self.of(document, self.folder)
        return runs

    @property
    def folder(self) -> Path:
        """What the paths in the campaign are relative to."""
        return self._folder

    @property
    def default_run_folder(self) -> Path:
        return Path("runs", re.sub(r"[^\w.-]+", "-", self.name).strip("-.")[:80] or "campaign")

    def as_typed(self) -> dict[str, Any]:
        """Only the settings that were given, as JSON; `Campaign.of` reads them back."""
        return _switches_off(self.model_dump(mode="json", exclude_unset=True))

    def without_secrets(self) -> dict[str, Any]:
        """As `as_typed`, for reports: a real device's key, given in hex beside its traces, is left out."""
        settings = self.as_typed()
        for dataset in settings.get("datasets", {}).values():
            for field, place in dataset.get("fields", {}).items():
                dataset["fields"][field] = "WITHHELD" if field.lower() == "key" and is_hex(place) else place
        for point in settings.get("sweep", ()):
            point |= {
                key: "WITHHELD"
                for key in point
                if key.lower().endswith(".fields.key") and is_hex(str(point[key]))
            }
        return settings

    def error(self, path: documents.KeyPath, message: str) -> InputError:
        return self._document.error(path, message)

    def blaming(self, *setting: str) -> AbstractContextManager[None]:
        return self._document.blaming(setting)


def _switches_off(settings: Any) -> Any:
    """A section that was switched off must be written `false`, since an empty one means its defaults."""
    if isinstance(settings, dict):
        return {key: _switches_off(value) for key, value in settings.items()}
    return False if settings is None else settings


def locate(campaign: str | Path) -> Path:
    path, known = Path(campaign), shipped_campaigns()
    if path.is_file():
        return path
    if str(campaign) in known:
        return known[str(campaign)]
    problem = "is a folder, not a campaign" if path.is_dir() else "is neither a file nor a shipped campaign"
    raise InputError(f"'{campaign}' {problem}. {suggest(path.stem, known)}")
