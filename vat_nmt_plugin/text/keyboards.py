"""Which letter keys touch on the QWERTY, QWERTZ and AZERTY layouts."""

from functools import cache

LAYOUTS = {
    "en": ("qwertyuiop", "asdfghjkl", "zxcvbnm"),
    "de": ("qwertzuiopü", "asdfghjklöä", "yxcvbnm"),
    "fr": ("azertyuiop", "qsdfghjklmù", "wxcvbn"),
}
# Each row is set off to the right of the one above it.
_TOUCHING = ((0, -1), (0, 1), (-1, 0), (-1, 1), (1, -1), (1, 0))


def layout_of(lang: str) -> str | None:
    """`de` for de, DE, de_CH and deu."""
    code = lang.casefold().partition("_")[0].partition("-")[0]
    code = {"eng": "en", "deu": "de", "fra": "fr"}.get(code, code)
    return code if code in LAYOUTS else None


@cache
def neighbours(layout: str) -> dict[str, list[str]]:
    keys = {(y, x): key for y, row in enumerate(LAYOUTS[layout]) for x, key in enumerate(row)}
    return {
        key: [
            keys[y + down, x + right] for down, right in _TOUCHING if (y + down, x + right) in keys
        ]
        for (y, x), key in keys.items()
    }
