"""The flags that follow from how long a run is."""

import math

from ..storage.flags import number
from ..storage.manifests import Flags

_OTHER_ENDINGS = ("max-epoch", "patience", "stop-time-hours")
ENDINGS = ("max-update", *_OTHER_ENDINGS)
_FEWEST_SAVES = 10


def pinned_shares(flags: Flags) -> Flags:
    """Shares of --max-update as counts, which stay where they are when the run is extended."""
    updates = dict.fromkeys(("perturb-start", "bidirectional"), number(flags, "max-update"))
    if any(number(flags, name) > 0 for name in _OTHER_ENDINGS):
        updates["perturb-start"] = 0  # or training could stop first: a plain model in disguise
        del updates["bidirectional"]  # the task sees which ending is nearest
    pinned = {}
    for name, total in updates.items():
        if 0 < (share := number(flags, name)) < 1:
            pinned[name] = [str(int(share * total))]
    return pinned


def save_interval(flags: Flags, pairs: int) -> Flags:
    """A short run saves more often than its size says, to have checkpoints to average."""
    updates, batch = number(flags, "max-update"), number(flags, "batch-size")
    if batch > 0 and (epochs := number(flags, "max-epoch")) > 0:
        updates = min(updates or math.inf, epochs * math.ceil(pairs / batch))
    interval = max(1, int(updates // _FEWEST_SAVES))
    if updates > 0 and interval < number(flags, "save-interval-updates"):
        return {"save-interval-updates": [str(interval)]}
    return {}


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
