"""Warnings that are not for our users."""

import warnings

# Deprecations inside fairseq, which its users cannot act on.
_MESSAGES = (
    r"hydra\.experimental\.\w+\(\) is no longer experimental",
    r"\s*The version_base parameter is not specified",
    r"(?s).*hydra\.cc/docs/.*upgrades",
    r"(?s).*strict flag in the compose API",
    r"`torch\.cuda\.amp\.\w+\(args\.\.\.\)` is deprecated",
    r"Support for mismatched key_padding_mask and attn_mask",
    r"'pin_memory' argument is set as true",
)


def silence() -> None:
    for message in _MESSAGES:
        warnings.filterwarnings("ignore", message=message)
