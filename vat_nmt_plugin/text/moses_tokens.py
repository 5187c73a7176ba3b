"""Moses tokenisation by sacremoses, done once for each distinct stretch of text."""

import re
from functools import cache, lru_cache
from typing import Any

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b]")  # Moses deletes these; the others are white space
# The only rules that look across a space concern a full stop, an apostrophe or a comma beside it.
# A full stop before a capital is treated like one at the end of the line.
_SAFE_SPACE = re.compile(r" (?:(?<![.'] )(?![,'])|(?<=\. )(?=[A-ZÀ-Þ]))")


@cache
def moses_tool(name: str, *arguments: str) -> Any:
    import sacremoses  # takes half a second

    return getattr(sacremoses, f"Moses{name}")(*arguments)


def stretches(line: str) -> list[str]:
    """Parts of a line that Moses tokenises alike alone and in context. Most are single words."""
    words = (line if line.isprintable() else _CONTROL.sub("", line)).split()
    return _SAFE_SPACE.split(" ".join(words))


def tokenize(text: str, lang: str, *, escape: bool) -> list[str]:
    return moses_tool("Tokenizer", lang).tokenize(text, escape=escape)


_tokenize_stretch = lru_cache(1 << 19)(tokenize)


def moses_tokens(
    line: str, lang: str, escape: bool = True, split_last_stop: bool = True
) -> list[str]:
    tokens = [t for part in stretches(line) for t in _tokenize_stretch(part, lang, escape=escape)]
    # Moses itself takes the stop off a line's last word, even "U.S."; sacremoses lacks that rule.
    if split_last_stop and tokens and tokens[-1].endswith(".") and tokens[-1].strip("."):
        tokens[-1:] = tokens[-1][:-1], "."
    return tokens
