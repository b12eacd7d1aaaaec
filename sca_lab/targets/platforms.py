"""Finding and reading a manifest of any platform, and building what it describes."""

from pathlib import Path
from typing import Any

from sca_lab import ciphers
from sca_lab.support import documents
from sca_lab.support.errors import InputError, suggest
from sca_lab.support.files import shipped
from sca_lab.targets.firmware_manifest import Manifest
from sca_lab.targets.rtl.manifest import RtlManifest
from sca_lab.targets.target import Target, Usage

AnyManifest = Manifest | RtlManifest
MANIFESTS: dict[str, type[AnyManifest]] = {"cortex-m4": Manifest, "rv32imc": Manifest, "rtl": RtlManifest}
_FOLDERS = {"cortex-m4": "firmware", "rtl": "bitstreams"}
_MAX_EXTENDS = 8


def _extended(document: documents.Document, folder: Path, depth: int = 0) -> documents.Document:
    """Settings that it lacks come from the manifest that it `extends`."""
    name = document.data.pop(documents.spelling(document.data, "extends"), None)
    if name is None:
        return document
    if not isinstance(name, str) or Path(name).name != name:
        raise document.error(("extends",), "expected the name of a manifest in the same folder.")
    if depth == _MAX_EXTENDS:
        raise document.error(("extends",), f"goes in a circle, or through more than {depth} manifests.")
    base = _extended(documents.read(folder / name, "manifest"), folder, depth + 1)
    own = set(map(documents.canonical, document.data))
    data = {key: value for key, value in base.data.items() if documents.canonical(key) not in own}
    places = {path: place for path, place in base.places.items() if path[0] not in own}
    return documents.Document(document.source, data | document.data, places | document.places)


def read_manifest(path: Path) -> AnyManifest:
    document = _extended(documents.read(path, "manifest"), path.parent)
    platform = str(document.get("platform") or ("rtl" if document.get("top") else "cortex-m4"))
    known = {documents.canonical(name): kind for name, kind in MANIFESTS.items()}
    if documents.canonical(platform) not in known:
        raise document.error(
            ("platform",), f"found '{platform}', which is not a choice. {suggest(platform, MANIFESTS)}"
        )
    return known[documents.canonical(platform)].of(document)


def in_tree(platform: str) -> dict[str, Path]:
    """The manifests that ship with the lab, by cipher."""
    paths = shipped(_FOLDERS[platform]).glob("*/*.yaml") if platform in _FOLDERS else ()
    return {path.stem: path for path in sorted(paths)}


def for_cipher(name: str, platform: str = "cortex-m4") -> Any:
    cipher, manifests = ciphers.get(name).name, in_tree(platform)
    if cipher not in manifests:
        others = [other for other in MANIFESTS if cipher in in_tree(other)]
        cure = f"Choose the platform {others[0]}." if others else "For your own, set target.manifest."
        raise InputError(f"No {platform} target for {cipher} ships with the lab. {cure}")
    return read_manifest(manifests[cipher])


def named(cipher: str | Path, platform: str | None, for_board: bool = False) -> AnyManifest:
    """What a command is given: a shipped cipher's name, or the path of a manifest."""
    platform = platform and platform.lower()
    if platform and platform not in MANIFESTS:
        raise InputError(f"Nothing is built for the platform '{platform}'. {suggest(platform, MANIFESTS)}")
    if Path(cipher).suffix.lower() in (".yaml", ".yml"):
        manifest = read_manifest(Path(cipher))
        if platform not in (None, manifest.platform):
            raise InputError(f"{cipher} is for the platform {manifest.platform}. Leave --platform out.")
        return manifest
    name = ciphers.get(str(cipher)).name
    usual = "rtl" if for_board else next((each for each in MANIFESTS if name in in_tree(each)), "cortex-m4")
    return for_cipher(name, platform or usual)


def build(
    manifest: AnyManifest,
    shares: int,
    variant: str | None = None,
    optimisation: str = "O2",
    usage: Usage | None = None,
) -> Target[Any]:
    usage = usage or Usage()
    if not manifest.reference and usage != Usage():
        raise InputError(f"{manifest.name} has no reference model. Leave out the operation and the lengths.")
    cipher = manifest.reference and usage.sized(manifest.reference)
    # Each platform's engine takes a while to import.
    if isinstance(manifest, RtlManifest):
        from sca_lab.targets.rtl.circuit import Circuit

        if usage.operation != "encrypt":
            raise InputError("Hardware targets only encrypt. Leave the operation out.")
        return Circuit(manifest, shares, variant)
    from sca_lab.targets.firmware import Firmware

    if usage.operation not in ("encrypt", "decrypt"):
        raise InputError(f"There is no operation '{usage.operation}'. Choose encrypt or decrypt.")
    return Firmware(manifest, shares, variant, optimisation).doing(usage.operation, cipher)
