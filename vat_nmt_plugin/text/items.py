"""Finding what must survive translation: numbers, names for machines, markup and emoji."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache

import regex

from .numbers import NUMBER
from .placeholders import SIGN
from .words import URL

# Marks are no part of a sentence's grammar. Every other kind stands where a word could.
MARKS = ("tag", "break", "emoji")
APPENDAGES = ("address", "mention")  # nor are these, where a sentence begins or ends with them


@dataclass(frozen=True)
class Item:
    kind: str
    text: str
    start: int
    end: int
    opens: str = ""  # the name of the pair of tags that it begins
    closes: str = ""
    translation: str = ""  # of a glossary's term

    @property
    def is_mark(self) -> bool:
        return self.kind in MARKS

    @property
    def wanted(self) -> str:
        """What the output has to hold."""
        return self.translation or self.text

    def moved(self, by: int) -> "Item":
        return replace(self, start=self.start + by, end=self.end + by)


# The letters of scripts without spaces do not continue a name, so they count as its edge.
_INSIDE = r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{Nd}_]"
_START, _END = rf"(?<!{_INSIDE})", rf"(?!{_INSIDE})"
_FILE = r"[A-Za-z0-9_~%+@.=&?\#-]*[A-Za-z0-9_]"
_PICTURE = r"(?![©®™‼⁉↔-↙])\p{ExtPict}[\ufe0e\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]*"
_BLOCKS = "p|div|li|ul|ol|dl|dt|dd|h[1-6]|table|thead|tbody|tr|td|th|blockquote|title|hr|pre"
_LINE_BREAK = r"(?: (?i:<br\s*/?>) | (?:\\r)?\\[nNt] )"

# Where two kinds match at one place, the earlier wins.
_PATTERNS = {
    "code": r"(?i: <(?P<element>code|kbd|samp)> [^<>]{1,500} </(?P=element)> ) | `[^`]{1,500}`",
    "break": rf"""(?i: </?(?:{_BLOCKS}) (?:\s[^<>]{{0,2000}})? /?> ) | [\t\n]
        | {_LINE_BREAK} (?!\s*\p{{Ll}})""",
    "address": rf"""(?i: {URL.pattern} ) | {_START} [a-z]{{2,12}}:// [!-~]*[\w/]
        | {_START} (?:{_INSIDE}|[.+-]){{1,64}}+ @ (?:{_INSIDE}|-)++ (?:\.[A-Za-z0-9-]++)+
        | (?<![A-Za-z0-9.-]) {_START} (?:\*\.)? [A-Za-z0-9-]{{2,}}+ (?:\.[A-Za-z0-9-]+){{0,8}}
          \.(?:[a-z]{{2,6}}|COM|ORG|NET) {_END} (?::\d+)? (?:/{_FILE})* /?""",
    "tag": rf"""</? [\p{{L}}\d][\w:.'’-]* (?: \s (?:"[^"]*"|[^<>]){{0,2000}}+ )? /?>
        | <!--.{{0,2000}}?--> | \[/?(?:[biusBIUS]|url|quote|color|size|img)(?:=[^\]]{{1,500}})?\]
        | \{{\\[^{{}}]{{1,100}}\}} | {_LINE_BREAK} | &nbsp; | \x1b\[[\d;]*m
        | [\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f]++""",
    "emoji": rf"""[0-9\#*]\ufe0f?\u20e3 | \p{{Regional_Indicator}}{{2}} | [©®™‼⁉↔-↙]\ufe0f
        | {_PICTURE} (?:\u200d\p{{ExtPict}}[\ufe0f\p{{Emoji_Modifier}}]*)*
        | (?<!\S) (?: [:;]['-]?[()DPp/|]+ | <3+ | \^_*\^ | -_+- | :[a-z_+-]{{2,30}}: ) (?!\S)""",
    "variable": rf"""[%$\#]? (?P<braces> \{{ (?:[^{{}}]{{1,500}}+|(?&braces)){{0,50}}+ \}} )
        | <%.{{1,500}}?%> | \$\([\w.]+\) | \$[A-Za-z_][A-Za-z0-9_]*\$? | %[A-Z_]{{2,}}%? | %%
        | % (?:\(\w+\)|<\w+>|\d+\$)? [-+\#0]*\d*(?:\.\d+)? (?:hh?|ll?|z)? [A-Za-z@] {_END}
        | % (?:\d+\$)? [sd] | %L?\d+ | &(?:[A-Za-z]\w*|\#\d+|\#[xX]\p{{AHex}}+); | {SIGN}""",
    "mention": rf"""@ {_INSIDE}++ (?:[.:/-]{_INSIDE}++)*
        | {_START} (?: /?[ru]/ {_INSIDE}++ (?:[.-]{_INSIDE}++)* | \#\w++ )""",
    "overlong": rf"{_START} {_INSIDE}{{80,}}+",  # no word of any language, but a hash or the like
    "identifier": rf"""{_START} (?:
          (?:[A-Za-z]:|\\)(?:\\{_FILE})+ | (?<![/.])(?:~|\.\.?)?(?:/(?=[A-Za-z.]){_FILE})+/?
        | (?<!-) --[a-z][a-z0-9-]*(?:={_FILE})? | [A-Za-z_][\w.:]{{0,80}}\(\)
        | (?= _{{0,2}}[A-Za-z0-9]++_++[A-Za-z0-9] | [A-Za-z]++\d | [A-Z]++-\d | \d++[A-Z]
            | __[a-z]++__ | \d++[a-z]++\d | \d++[kpx]{_END}
            | [a-z]++(?:[A-Z][a-z]++){{2}} )
          [A-Za-z0-9_]++ (?: [.:/-] (?=[A-Za-z]*+\d|[A-Z]++{_END}) [A-Za-z0-9_]++ )* {_END}
        | (?:\d+|[A-Za-z]{{1,3}})? \p{{No}}++ )""",
    "number": rf"""(?: (?<![\w.,)]) [-−+±] )? (?:\p{{Sc}}\ ?)? {NUMBER}
        (?: \s? (?: [‰\p{{Sc}}](?!\d) | %(?![\d{{(]|[sd]\b) | °[CF]?{_END} ) )?""",
    "symbol": r"(?![\p{ASCII}\p{Sk}]) \p{S} \p{M}*",
}
# Markdown's marks are markup only in pairs. The text between them is to be translated.
_MARKDOWN = r"""(?<![\w*\\]) (?P<open>\*{1,3}|_{1,2}|~~) (?=[^\s*_]) [^*]{1,500}? (?<=[^\s*_])
      (?P<close>(?P=open)) (?![\w*])
    | (?P<open>!?\[) [^\[\]]{1,500} (?P<close>\]\([^()\s]{1,2000}\))"""
_TAG_NAME = re.compile(r"[<\[](/?)([\w:.-]+)")
_VOID_TAGS = ("br", "img", "input", "wbr")
# Most lines hold nothing but words and stops, and are spared the search.
_PROSE = regex.compile(
    r"""(?: [\p{Lu}\p{Lt}]*+ [\p{Ll}\p{Lo}\p{Lm}\p{M}]{0,79}+
            (?: [\ ,!?'"’„“”«»()，。、] | [.:;](?=[\ "“”»]|$) | -(?!-) | $ ) )*+""",
    regex.X,
)


@cache
def _searches() -> tuple["regex.Pattern[str]", "regex.Pattern[str]"]:
    kinds = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items())
    return regex.compile(kinds, regex.X), regex.compile(_MARKDOWN, regex.X)


def find_items(line: str) -> list[Item]:
    """In order, and without overlap."""
    if _PROSE.fullmatch(line):
        return []
    any_item, markdown = _searches()
    items = []
    for found in markdown.finditer(line, overlapped=True):
        name = f"markdown {found['open']}"
        items.append(Item("tag", found["open"], found.start(), found.end("open"), opens=name))
        items.append(Item("tag", found["close"], found.start("close"), found.end(), closes=name))
    items = without_overlap(items)
    # A link's address belongs to its closing mark. Stars inside code are the code's.
    rest = blanked(line, [item for item in items if item.text.startswith("]")])
    others = []
    for found in any_item.finditer(rest):
        kind = next(kind for kind in _PATTERNS if found[kind] is not None)
        others.append(_with_role(Item(kind, line[found.start() : found.end()], *found.span())))
    return _lone_tags_as_variables(line, without_overlap([*others, *items]))


def without_overlap(items: list[Item]) -> list[Item]:
    """In the line's order. Of two that overlap, the one that is listed first stays."""
    taken: set[int] = set()
    kept = []
    for item in items:
        if taken.isdisjoint(range(item.start, item.end)):
            taken.update(range(item.start, item.end))
            kept.append(item)
    return sorted(kept, key=lambda item: item.start)


def blanked(line: str, items: list[Item], filler: str = " ") -> str:
    """The line with its length unchanged, and `filler` all over these items."""
    parts, done = [], 0
    for item in items:
        parts += [line[done : item.start], filler * (item.end - item.start)]
        done = item.end
    return "".join(parts) + line[done:]


def _with_role(item: Item) -> Item:
    tag = _TAG_NAME.match(item.text)
    if item.kind != "tag" or not tag or item.text.endswith("/>") or tag[2].lower() in _VOID_TAGS:
        return item
    name = tag[2].lower()
    return replace(item, closes=name) if tag[1] else replace(item, opens=name)


def _lone_tags_as_variables(line: str, items: list[Item]) -> list[Item]:
    """`<x id="1"/>` and `<file>` stand for a word where they are set off like one."""
    closed = Counter(item.closes for item in items)

    def is_lone(item: Item) -> bool:
        tag = _TAG_NAME.match(item.text)
        if item.kind != "tag" or not tag or item.closes or tag[2].lower() in _VOID_TAGS:
            return False
        neighbours = line[item.start - 1 : item.start] + line[item.end : item.end + 1]
        return not (item.opens and closed[item.opens]) and not any(map(str.isalnum, neighbours))

    return [replace(item, kind="variable", opens="") if is_lone(item) else item for item in items]
