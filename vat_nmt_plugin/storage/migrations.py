"""The manifests of earlier format versions, as today's. A stored file is not touched by this.

Keys that later versions added have defaults in `manifests.py`, and need no step here.
"""

from pathlib import Path

from ..errors import UserError
from .manifests import FORMAT_VERSION


def migrated(manifest: object, file: Path) -> dict[str, object]:
    if not isinstance(manifest, dict) or "format_version" not in manifest:
        raise UserError(f"{file}: damaged manifest: it has no format_version")
    version = manifest["format_version"]
    if version not in range(1, FORMAT_VERSION + 1):
        raise UserError(
            f"{file}: format version {version}, but this release reads up to version "
            f"{FORMAT_VERSION}; upgrade vat-nmt"
        )
    if version < 4 and isinstance(manifest.get("selection"), dict):
        manifest["selection"] = _with_named_metric(manifest["selection"])
    return {**manifest, "format_version": FORMAT_VERSION}


def _with_named_metric(selection: dict[str, object]) -> dict[str, object]:
    """The metric was part of a key, as in `noisy_development_bleu`."""
    renamed: dict[str, object] = {}
    for key, value in selection.items():
        noisy, is_scores, metric = key.partition("development_")
        if is_scores:
            renamed["metric"] = metric
            renamed[f"{noisy}scores"] = value
        else:
            renamed[key] = value
    return renamed
