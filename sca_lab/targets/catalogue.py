"""What ships with the lab."""

from typing import Any

from sca_lab import ciphers
from sca_lab.support.files import shipped_campaigns
from sca_lab.targets.platforms import MANIFESTS, for_cipher, in_tree


def catalogue() -> dict[str, Any]:
    listed = {}
    for name in ciphers.names(gadgets=True):
        cipher = ciphers.get(name)
        manifests = [for_cipher(name, platform) for platform in MANIFESTS if name in in_tree(platform)]
        listed[name] = {
            "block_bits": cipher.bits_in(cipher.block_bytes),
            "key_bits": cipher.bits_in(cipher.key_bytes),
            "tweak_bits": cipher.bits_in(cipher.tweak_bytes),
            "nonce_bits": 8 * cipher.nonce_bytes,
            "tag_bits": 8 * cipher.tag_bytes,
            "weakness": cipher.weakness or None,
            "platforms": ["python", *(manifest.platform for manifest in manifests)],
            "variants": [variant for manifest in manifests for variant in manifest.variants],
            "variants_by_platform": {manifest.platform: list(manifest.variants) for manifest in manifests},
            "windows": list(dict.fromkeys(window for manifest in manifests for window in manifest.windows)),
            "cpa_models": list(cipher.cpa_models()),
        }
    # Each shipped campaign opens with a comment that says what it shows.
    summaries = {
        name: path.read_text("utf-8").split("\n")[0].lstrip("# ")
        for name, path in shipped_campaigns().items()
    }
    return {"ciphers": listed, "campaigns": summaries}
