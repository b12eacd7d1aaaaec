"""Building a campaign's target, and the simulated scope that suits its platform."""

from contextlib import nullcontext
from typing import Any

from sca_lab.acquisition.simulated import SimulatedScope, SimulatedSettings
from sca_lab.campaign.schema import Campaign
from sca_lab.support.errors import suggest
from sca_lab.targets.firmware_manifest import Manifest
from sca_lab.targets.platforms import AnyManifest, build

_MODELS = {"firmware": ("transition", "value"), "rtl": ("registers", "toggle", "glitch")}
_ONLY_FOR = {
    "firmware": (
        ("target", "optimisation"),
        ("target", "operation"),
        ("scope", "adc_bits"),
        ("scope", "full_scale"),
        ("scope", "max_samples"),
    ),
    "rtl": (("scope", "groups"),),
}
_MAX_FIRMWARE_NOISE = 1000


def _check_settings(campaign: Campaign, manifest: AnyManifest) -> None:
    scope, variant = campaign.scope, campaign.target.variant
    platform = "rtl" if manifest.platform == "rtl" else "firmware"
    if isinstance(manifest, Manifest) and manifest.elf and "optimisation" in campaign.target.model_fields_set:
        raise campaign.error(("target", "optimisation"), "cannot change a finished ELF file. Remove it.")
    if variant not in (None, *manifest.variants):
        raise campaign.error(
            ("target", "variant"), f"no such variant. {suggest(str(variant), manifest.variants)}"
        )
    if campaign.target.operation == "decrypt" and isinstance(manifest, Manifest):
        if "decrypt" not in manifest.operations:
            message = (
                f"{manifest.name} does not decrypt. Its manifest would name that function in 'operations'."
            )
            raise campaign.error(("target", "operation"), message)
        if manifest.inputs.key and manifest.inputs.key.shared and not manifest.result.shared:
            message = (
                "the ciphertext is unmasked and would differ between the groups. Share it in the manifest."
            )
            raise campaign.error(("target", "operation"), message)
    for other, settings in _ONLY_FOR.items():
        for section, name in settings if other != platform else ():
            if name in getattr(campaign, section).model_fields_set:
                raise campaign.error((section, name), f"applies only to {other}. Remove it.")
    models = scope.model or _MODELS[platform][: None if platform == "rtl" else 1]
    if foreign := [model for model in models if model not in _MODELS[platform]]:
        message = f"{foreign[0]} is not a model of {platform}. Choose from: {', '.join(_MODELS[platform])}."
        raise campaign.error(("scope", "model"), message)
    if len(models) > 1 and (scope.snr or platform != "rtl"):
        asker = "scope.snr" if scope.snr else "firmware"
        raise campaign.error(
            ("scope", "model"), f"{asker} needs one model. Name one of: {', '.join(models)}."
        )


def _scope_for(target: Any, options: SimulatedSettings) -> SimulatedScope:
    if target.manifest.platform == "rtl":
        from sca_lab.acquisition.netlist_scope import NetlistScope

        return NetlistScope(target, options)
    from sca_lab.acquisition.firmware_scope import FirmwareScope

    return FirmwareScope(target, options)


def make_scope(
    campaign: Campaign, manifest: AnyManifest, shares: int, calibrating: bool
) -> tuple[SimulatedScope, dict[str, Any] | None]:
    """With it comes the calibration of its noise, if that was given as an SNR."""
    _check_settings(campaign, manifest)
    options, calibration = campaign.scope, None
    target = build(
        manifest, shares, campaign.target.variant, campaign.target.optimisation, campaign.target.usage
    )
    if options.snr and calibrating:
        from sca_lab.acquisition.calibration import calibrate

        quiet = _scope_for(target, options.model_copy(update={"noise": 0.0, "full_scale": None}))
        window = manifest.probe_window or campaign.target.window or target.default_window
        with campaign.blaming("scope", "snr"):
            calibration = calibrate(quiet, window, options.snr)
        if manifest.platform != "rtl" and calibration["noise"] > _MAX_FIRMWARE_NOISE:
            message = f"needs more noise than the limit of {_MAX_FIRMWARE_NOISE}. Ask for a higher SNR."
            raise campaign.error(("scope", "snr"), message)
        options = options.model_copy(update={"noise": calibration["noise"]})
    with campaign.blaming("scope", "full_scale") if options.full_scale else nullcontext():
        return _scope_for(target, options), calibration
