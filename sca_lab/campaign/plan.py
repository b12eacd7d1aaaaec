"""A campaign with its defaults filled in, its target built, and its parts checked against each other.

Whatever can be refused is refused here, before a trace is acquired.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sca_lab import ciphers
from sca_lab.acquisition.scope import Request
from sca_lab.campaign import schema
from sca_lab.campaign.each_net import MIN_TRACES
from sca_lab.campaign.inputs import input_plan
from sca_lab.campaign.schema import Campaign
from sca_lab.campaign.scopes import make_scope
from sca_lab.stats.thresholds import traces_for_effect
from sca_lab.support.documents import KeyPath
from sca_lab.support.errors import suggest
from sca_lab.targets.answers import check_target, needs_checking
from sca_lab.targets.fpga.boards import board_named, require_nextpnr
from sca_lab.targets.platforms import AnyManifest, for_cipher, read_manifest
from sca_lab.traces.batch import TraceSource
from sca_lab.traces.importers import open_traces
from sca_lab.traces.importers.formats import is_trace_file
from sca_lab.traces.preprocessing import Part, Preprocessed
from sca_lab.traces.preprocessing.steps import Steps
from sca_lab.tvla import groups
from sca_lab.tvla.pairs import pair_window
from sca_lab.tvla.rule import MIN_GROUP
from sca_lab.tvla.settings import PairSettings
from sca_lab.tvla.ttest import MAX_ORDER

DEFAULT_TRACES = {
    "fixed-vs-random": 200_000,
    "random-vs-random": 200_000,
    "profiling": 50_000,
    "attack": 100_000,
}
_ACQUIRED_ONLY = ("store", "plan", "vary", "plaintext", "key", "tweak", "nonce", "ad", "window", "masks")
_FILE_ONLY = ("fields", "origin", "skip")


@dataclass(frozen=True)
class PlannedDataset:
    name: str
    settings: schema.Dataset
    source: TraceSource  # the scope's or the file's, not the run folder's copy
    request: Request | None  # None for a file

    @property
    def stored(self) -> bool:
        return self.request is not None and self.settings.store is not False


def _overlap(first: TraceSource, second: TraceSource) -> bool:
    if isinstance(first, Part) and isinstance(second, Part):
        return first.overlaps(second)
    return first.provenance == second.provenance


class Plan:
    def __init__(self, campaign: Campaign, calibrating: bool = True) -> None:
        """Without `calibrating`, noise that is given as an SNR is not worked out: the plan only checks."""
        self.campaign = campaign
        wanted = campaign.datasets or self._implied_datasets()
        self.cost = campaign.analyses.cost if campaign.analyses else None
        self._acquires = bool(self.cost) or any(dataset.file is None for dataset in wanted.values())
        self.shares = campaign.target.shares or (self.manifest.default_shares if self._acquires else 1)
        self.claimed_order = campaign.target.claimed_order or max(self.shares - 1, 1)
        if self.claimed_order > max(self.shares - 1, 1):
            message = (
                f"{self.shares} shares cannot hide order {self.claimed_order}. Claim "
                "less, or set target.shares."
            )
            raise campaign.error(("target", "claimed_order"), message)
        self.cipher = self._cipher()
        self.platform = self.manifest.platform if self._acquires else campaign.target.platform
        if self.cost and self.cost.board:
            with campaign.blaming("analyses", "cost", "board"):
                board_named(self.cost.board, str(self.platform))
                require_nextpnr()
        self.scope, self.calibration = None, None
        if self._acquires:
            self._window(("target", "window"), campaign.target.window)
            self.scope, self.calibration = make_scope(campaign, self.manifest, self.shares, calibrating)
        self.datasets = {name: self._dataset(name, dataset) for name, dataset in wanted.items()}
        if self.scope and (self.cost or needs_checking(self.scope.target)):
            check_target(self.scope.target)
        analyses = self._analyses()
        self.steps = self._steps(analyses)
        self.tvla = analyses.tvla and self._tvla(analyses.tvla)
        self.snr = analyses.snr and self._on_dataset("snr", analyses.snr, "profiling", "attack")
        self.cpa = analyses.cpa and self._on_dataset("cpa", analyses.cpa, "attack")
        self.sasca = analyses.sasca
        self._check_attacks()
        if isinstance(campaign.controls.positive, str):
            self._check_named_control(campaign.controls.positive)

    @property
    def identities(self) -> dict[str, Any]:
        """For each dataset, all that decides its traces."""
        sources = {name: dataset.source for name, dataset in self.datasets.items()}
        return {
            name: {"traces": s.n_traces, **s.provenance, "samples": s.n_samples}
            for name, s in sources.items()
        }

    def outline(self, name: str) -> TraceSource:
        """The dataset with the samples that the analyses will see, but before any rejection."""
        source = self.datasets[name].source
        return Preprocessed(source, self.steps) if self.steps else source

    def _steps(self, analyses: schema.Analyses) -> Steps | None:
        """All datasets share one reference: by default the profiling set, to keep attack traces unseen."""
        if not ((settings := self.campaign.preprocess) and settings.has_steps):
            return None
        if not self.datasets or any(dataset.request for dataset in self.datasets.values()):
            message = (
                "applies to traces from files. Remove it, or acquire first and name each store as a 'file' "
                "in a second campaign."
            )
            raise self.campaign.error(("preprocess",), message)
        usual = (analyses.sasca and analyses.sasca.profiling, analyses.tvla and analyses.tvla.dataset)
        names = (name for name in (*usual, "fixed-vs-random", *self.datasets) if name in self.datasets)
        self.reference = settings.reference or str(next(names))
        reference = self._require_dataset(("preprocess", "reference"), self.reference)
        with self.campaign.blaming("preprocess"):
            steps = Steps(settings, reference.source)
            for dataset in self.datasets.values():
                Preprocessed(dataset.source, steps)
        return steps

    def _implied_datasets(self) -> dict[str, schema.Dataset]:
        """Those that the analyses need, streamed so that no disk fills up unasked."""
        analyses = self.campaign.analyses or schema.Analyses()
        needed = {
            "fixed-vs-random": analyses.tvla or not any(dict(analyses).values()),
            "profiling": analyses.snr or analyses.sasca,
            "attack": analyses.cpa or analyses.sasca,
        }
        return {name: schema.Dataset(store=False) for name, wanted in needed.items() if wanted}

    def _analyses(self) -> schema.Analyses:
        """Those that are named. If none is, the usual ones for the datasets, less any that are switched
        off."""
        given = self.campaign.analyses or schema.Analyses()
        if any(settings for name, settings in given if name != "cost") or not self.datasets:
            return given
        names = set(self.datasets)
        profiled = {"profiling", "attack"} <= names
        usual = {
            "tvla": "fixed-vs-random" in names or not names & {"profiling", "attack"},
            "snr": "profiling" in names,
            "sasca": profiled,
            "cpa": "attack" in names and not profiled,
        }
        chosen = {name: True for name, fits in usual.items() if fits and name not in given.model_fields_set}
        if not chosen:
            raise self.campaign.error(("analyses",), "every analysis is switched off. Switch one on.")
        return schema.Analyses.model_validate(chosen)

    @cached_property
    def manifest(self) -> AnyManifest:
        target = self.campaign.target
        if target.manifest:
            manifest = read_manifest(self.campaign.folder / target.manifest)
            if target.platform not in (None, manifest.platform):
                raise self.campaign.error(
                    ("target", "platform"), f"the manifest is for {manifest.platform}. Remove this."
                )
            return manifest
        if not target.cipher:
            raise self.campaign.error(
                ("target",),
                "names nothing to run. Add 'cipher' or 'manifest', or give each dataset a 'file'.",
            )
        with self.campaign.blaming("target", "cipher"):
            return for_cipher(target.cipher, target.platform or "cortex-m4")

    def _cipher(self) -> ciphers.Cipher | None:
        target = self.campaign.target
        with self.campaign.blaming("target", "cipher"):
            named = ciphers.get(target.cipher, self.campaign.folder) if target.cipher else None
        cipher = self.manifest.reference if target.manifest or self._acquires else named
        if named and named is not cipher:
            raise self.campaign.error(
                ("target", "cipher"),
                f"the manifest is for {self.manifest.cipher or 'no cipher'}. Name it only there.",
            )
        with self.campaign.blaming("target", "ad_bytes" if target.ad_bytes else "message_bytes"):
            return cipher and target.usage.sized(cipher)

    def _window(self, setting: KeyPath, name: str | None) -> str | None:
        if name is not None and name not in self.manifest.windows:
            raise self.campaign.error(setting, f"no such window. {suggest(name, self.manifest.windows)}")
        return name

    def _dataset(self, name: str, dataset: schema.Dataset) -> PlannedDataset:
        for setting in _FILE_ONLY if dataset.file is None else _ACQUIRED_ONLY:
            if getattr(dataset, setting) is not None:
                reason = (
                    "applies only beside 'file'" if dataset.file is None else "does not apply to a 'file'"
                )
                raise self.campaign.error(("datasets", name, setting), f"{reason}. Remove it.")
        if dataset.file is not None:
            return PlannedDataset(name, dataset, self._file(name, dataset), None)
        assert self.scope
        request = self._request(name, dataset)
        return PlannedDataset(name, dataset, self.scope.capture(request), request)

    def _file(self, name: str, dataset: schema.Dataset) -> TraceSource:
        folder = self.campaign.folder
        beside = {field: folder / place for field, place in (dataset.fields or {}).items()}
        places = dict(dataset.fields or {}) | {
            field: str(path) for field, path in beside.items() if is_trace_file(path)
        }
        with self.campaign.blaming("datasets", name, "file"):
            source = open_traces(folder / str(dataset.file), places, dataset.origin)
        skip = dataset.skip or 0
        if skip + (dataset.traces or 1) > source.n_traces:
            skipped = f", and {skip:,} are skipped" if skip else ""
            message = (
                f"the file has only {source.n_traces:,} traces{skipped}. Ask for no more, or remove this."
            )
            raise self.campaign.error(("datasets", name, "traces" if dataset.traces else "skip"), message)
        source.name = str(dataset.file)
        return Part(source, skip, dataset.traces)

    def _request(self, name: str, dataset: schema.Dataset) -> Request:
        assert self.scope
        inputs = input_plan(self.campaign, name, dataset, self.scope.target)
        window = (
            self._window(("datasets", name, "window"), dataset.window)
            or (None if inputs.has_groups else self.manifest.probe_window)
            or self.campaign.target.window
            or self.scope.target.default_window
        )
        return Request(
            inputs, dataset.traces or DEFAULT_TRACES[inputs.kind], window, dataset.masks is not False
        )

    def _require_dataset(self, setting: KeyPath, name: str) -> PlannedDataset:
        if name not in self.datasets:
            listed = ", ".join(self.datasets)
            raise self.campaign.error(
                setting, f"needs a dataset '{name}', but there is only {listed}. Add it, or name another."
            )
        return self.datasets[name]

    def _on_dataset(self, analysis: str, settings: Any, *usual: str) -> Any:
        """The settings with their dataset named: the usual one, or else the only one."""
        candidates = [name for name in usual if name in self.datasets] or (
            list(self.datasets) if len(self.datasets) == 1 else usual
        )
        name = settings.dataset or candidates[0]
        self._require_dataset(("analyses", analysis, "dataset"), name)
        with self.campaign.blaming("analyses", analysis, "samples"):
            self.outline(name).sample_range(settings.samples)
        return settings.model_copy(update={"dataset": name})

    def grouping(self, name: str) -> groups.Grouping:
        dataset = self.datasets[name]
        if dataset.request and dataset.request.plan.has_groups and not dataset.settings.groups:
            return groups.by_group_field(dataset.request.plan.kind.replace("-vs-", " against "))
        with self.campaign.blaming("datasets", name, "groups"):
            return groups.choose(dataset.source, dataset.settings.groups, self.cipher)

    def _tvla(self, settings: schema.Tvla) -> schema.Tvla:
        settings = self._on_dataset("tvla", settings, "fixed-vs-random")
        name, given = str(settings.dataset), settings.model_fields_set
        dataset, outline = self.datasets[name], self.outline(name)
        if dataset.source.n_traces < 2 * MIN_GROUP:
            raise self.campaign.error(
                ("datasets", name, "traces"), f"a t-test needs {MIN_GROUP} traces or more in each group."
            )
        self.grouping(name)
        # Hardware mostly handles all shares at once, so single samples show even the order that must leak.
        at_once = self.platform == "rtl"
        highest = min(max(self.claimed_order + at_once, 2), MAX_ORDER)
        orders = settings.orders if "orders" in given else list(range(1, highest + 1))
        usual_pairs = PairSettings()
        if at_once:  # there they only guard against shares in different cycles or groups, so power is enough
            enough = traces_for_effect(settings.alpha / 2, outline.n_samples**2, settings.effect_size)
            usual_pairs = PairSettings(traces=min(2 * enough, dataset.source.n_traces))
        pairs = settings.pairs if "pairs" in given or self.claimed_order < 2 else usual_pairs
        if pairs and pairs.window:
            pairs = pairs.model_copy(update={"samples": self._samples_of_window(dataset, pairs)})
        nets = self._each_net(settings, dataset)
        alpha = settings.alpha / 2 if nets else settings.alpha  # that test gets the other half
        settings = settings.model_copy(
            update={"orders": orders, "pairs": pairs, "nets": nets, "alpha": alpha}
        )
        if pairs:
            with self.campaign.blaming("analyses", "tvla", "pairs"):
                outline.sample_range(pair_window(pairs, outline.sample_range(settings.samples)))
        return settings

    def _each_net(self, settings: schema.Tvla, dataset: PlannedDataset) -> schema.EachNet | None:
        """It belongs to the screening of groups, and is left out with them."""
        simulated, asked = self.platform == "rtl" and dataset.request, "nets" in settings.model_fields_set
        nets = settings.nets if asked else schema.EachNet() if self.campaign.scope.by_group else None
        if nets and simulated and min(nets.traces, dataset.source.n_traces) >= MIN_TRACES:
            return nets
        if nets and asked:
            message = (
                f"needs {MIN_TRACES:,} traces or more of a simulated netlist. Provide them, or remove this."
            )
            raise self.campaign.error(("analyses", "tvla", "nets"), message)
        return None

    def _samples_of_window(self, dataset: PlannedDataset, pairs: PairSettings) -> range:
        setting = ("analyses", "tvla", "pairs", "window")
        if dataset.request is None or self.scope is None or pairs.samples:
            raise self.campaign.error(
                setting, "applies only to simulated traces, and not beside 'samples'. Use 'samples'."
            )
        windows = self.manifest.windows
        inner, outer = str(self._window(setting, pairs.window)), dataset.request.window
        if outer is None or windows[inner].start != windows[outer].start:
            raise self.campaign.error(
                setting, "does not start where the dataset's window does. Use 'samples'."
            )
        return range(
            min(
                self.scope.capture(Request(dataset.request.plan, 1, inner)).n_samples,
                dataset.source.n_samples,
            )
        )

    def _check_named_control(self, name: str) -> None:
        """It must be other traces from the same set-up, or it vouches for nothing."""
        setting = ("controls", "positive")
        control = self._require_dataset(setting, name).source
        self.grouping(name)
        if not self.tvla:
            return
        tested = self.datasets[str(self.tvla.dataset)]
        if tested.request:
            raise self.campaign.error(
                setting, "simulated traces have their own control, masks off. Remove this."
            )
        if _overlap(control, tested.source):
            raise self.campaign.error(
                setting, "names the traces under test. Name a capture with the masks off."
            )
        kinds = [
            f"{s.origin} {s.dtype.name} traces of {s.n_samples:,} samples" for s in (control, tested.source)
        ]
        if kinds[0] != kinds[1]:
            message = f"has {kinds[0]}, but the test has {kinds[1]}. Capture both with the same settings."
            raise self.campaign.error(setting, message)

    def _check_attacks(self) -> None:
        for name in ("cpa", "sasca"):
            if getattr(self, name) and self.cipher is None:
                raise self.campaign.error(
                    ("analyses", name),
                    "needs to know the cipher. Set "
                    f"{'it in the manifest' if self.campaign.target.manifest else 'target.cipher'}.",
                )
            if getattr(self, name) and self._acquires and self.campaign.target.operation != "encrypt":
                raise self.campaign.error(
                    ("analyses", name), "attacks encryption only. Remove target.operation."
                )
        if self.cpa and self.cipher and not self.cipher.cpa_models():
            raise self.campaign.error(
                ("analyses", "cpa"), f"has no model for {self.cipher.name}. Use another analysis."
            )
        if self.cpa and self.cipher and self.cpa.model not in (None, *self.cipher.cpa_models()):
            advice = suggest(self.cpa.model, self.cipher.cpa_models())
            raise self.campaign.error(("analyses", "cpa", "model"), f"no such model. {advice}")
        if self.sasca and self.cipher:
            with self.campaign.blaming("analyses", "sasca", *["model"] * bool(self.sasca.model)):
                self.sasca.graph(self.cipher)
            with self.campaign.blaming("analyses", "sasca", "words"):
                self.sasca.check_words(self.cipher)
            profiling, attack = (
                self._require_dataset(("analyses", "sasca", role), getattr(self.sasca, role))
                for role in ("profiling", "attack")
            )
            if _overlap(profiling.source, attack.source):
                raise self.campaign.error(
                    ("analyses", "sasca"),
                    "profiles on the traces that it attacks. Use two datasets, or split one file with "
                    "'traces' and 'skip'.",
                )
            starts = {
                str(d.request.window and self.manifest.windows[d.request.window].start)
                for d in (profiling, attack)
                if d.request
            }
            if len(starts) > 1:
                raise self.campaign.error(
                    ("analyses", "sasca"), "its two datasets' windows must start at the same label."
                )
