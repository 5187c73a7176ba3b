"""The flags that follow from how long a run is."""

import contextlib
import math

from ..errors import UserError

Flags = dict[str, list[str]]

_OTHER_ENDINGS = ("max-epoch", "patience", "stop-time-hours")
ENDINGS = ("max-update", *_OTHER_ENDINGS)


def number(flags: Flags, name: str) -> float:
    """The value of a numeric flag, or 0, which is how fairseq spells "no limit"."""
    text = " ".join(flags.get(name, ["0"]))
    with contextlib.suppress(ValueError):
        if math.isfinite(value := float(text)):
            return value
    raise UserError(f"--{name} needs a number, not {text!r}")


def pinned_shares(flags: Flags) -> Flags:
    """Shares of --max-update as counts, which stay where they are when the run is extended."""
    updates = dict.fromkeys(("perturb-start", "bidirectional"), number(flags, "max-update"))
    # With another ending, training could stop before the start: a plain model in disguise.
    if any(number(flags, name) > 0 for name in _OTHER_ENDINGS):
        updates["perturb-start"] = 0
    shares = {name: share for name in updates if 0 < (share := number(flags, name)) < 1}
    return {name: [str(int(share * updates[name]))] for name, share in shares.items()}


def derived_flags(flags: Flags) -> Flags:
    derived = {}
    if flags.get("lr-scheduler") == ["polynomial_decay"] and "max-update" in flags:
        derived["total-num-update"] = flags.get("total-num-update", flags["max-update"])
    if (epochs := number(flags, "max-epoch")) > 0:
        # fairseq saves after its last epoch only if an interval happens to end there.
        for name in ("save-interval", "validate-interval"):
            if name in flags and epochs % (number(flags, name) or 1):
                derived[name] = flags["max-epoch"]
    return derived
