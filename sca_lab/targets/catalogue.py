"""What ships with the lab."""

from typing import Any

from sca_lab import ciphers
from sca_lab.support.files import shipped_campaigns
from sca_lab.targets.manifest import Manifest, in_tree


def catalogue() -> dict[str, Any]:
    manifests = {name: Manifest.read(path) for name, path in in_tree().items()}
    listed = {}
    for name in ciphers.names():
        cipher, manifest = ciphers.get(name), manifests.get(name)
        listed[name] = {
            "block_bits": 8 * cipher.block_bytes,
            "key_bits": 8 * cipher.key_bytes,
            "platforms": ["python", *([manifest.platform] if manifest else [])],
            "variants": manifest.variants if manifest else [],
            "windows": list(manifest.windows) if manifest else [],
            "cpa_models": list(cipher.cpa_models()),
        }
    # Each shipped campaign opens with a comment that says what it shows.
    summaries = {
        name: path.read_text("utf-8").split("\n")[0].lstrip("# ")
        for name, path in shipped_campaigns().items()
    }
    return {"ciphers": listed, "campaigns": summaries}
