"""From a dataset's settings to the inputs that its traces get."""

from dataclasses import replace
from typing import Any, get_args

from sca_lab.acquisition.plans import InputPlan, PlanKind, Varied
from sca_lab.campaign.schema import Campaign, Dataset
from sca_lab.support.errors import suggest
from sca_lab.targets.target import Target


def _usual_variation(target: Target[Any]) -> Varied:
    """An unmasked input would show as leakage, so it stays fixed. The key then varies, and with it a text
    that is masked. It must in any mode too, whose primitive may never see the text, and in code of
    which nothing is known."""
    key = target.manifest.inputs.key
    if not target.cipher.key_bytes:
        return "text"
    if target.cipher.public_inputs[0] in target.public_inputs:
        return "key"
    may_not_mix = not target.manifest.reference and key.shared
    return "both" if target.public_inputs or target.cipher.nonce_bytes or may_not_mix else "text"


def input_plan(campaign: Campaign, name: str, dataset: Dataset, target: Target[Any]) -> InputPlan:
    kinds: tuple[PlanKind, ...] = get_args(PlanKind)
    kind, cipher = dataset.plan or next((kind for kind in kinds if kind == name), None), target.cipher
    if kind is None:
        message = f"is not the name of an input plan, so it needs 'plan' or 'file'. {suggest(name, kinds)}"
        raise campaign.error(("datasets", name), message)
    usual = _usual_variation(target)
    if dataset.vary not in (None, "text") and not cipher.key_bytes:
        raise campaign.error(("datasets", name, "vary"), f"{cipher.name} has no key. Remove this.")
    if kind == "random-vs-random" and dataset.key:  # a key that is given there is meant for every trace
        usual = "text"
    inputs = InputPlan.usual(cipher, kind, campaign.seed, name, dataset.vary or usual)
    for field in ("plaintext", "key", "tweak", "nonce", "ad"):
        if (fixed := getattr(dataset, field)) is None:
            continue
        setting, size = ("datasets", name, field), cipher.input_sizes.get(field, 0)
        if len(fixed) != size:
            lengths = (
                {"plaintext": "message_bytes", "ad": "ad_bytes"} if "nonce" in cipher.input_sizes else {}
            )
            settable = field in lengths and (field != "ad" or cipher.tag_bytes)
            cure = f" Or set target.{lengths[field]}." if settable else ""
            raise campaign.error(setting, f"has {len(fixed)} bytes, but {cipher.name} needs {size}.{cure}")
        if not fixed:
            continue
        with campaign.blaming(*setting):
            cipher.rows({field: fixed})
        if inputs.describe()[field] == "random":
            raise campaign.error(setting, f"is always random in the plan '{kind}'. Remove it.")
        inputs = replace(inputs, fixed={**inputs.fixed, field: fixed})
    return inputs
