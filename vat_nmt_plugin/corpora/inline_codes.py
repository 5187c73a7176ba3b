"""The text of a TMX or XLIFF segment, with its inline codes as items that translation protects."""

from lxml.etree import _Element as Element

from ..text.items import find_items
from .reading import one_line

_WRAPPING = ("g", "pc", "hi")  # these hold text, and the others hold the code itself
_OPENING, _CLOSING = ("bpt", "bx", "sc"), ("ept", "ex", "ec")
_ALONE = ("ph", "x", "it", "ut")
_ANNOTATIONS = ("sm", "em")


def _local_name(element: Element) -> str:
    """Without its namespace, which differs between versions. Comments have none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def segment_text(segment: Element, numbers: dict[str, int]) -> str:
    """A code stays as it is if it is one item, such as `<b>` or `%s`, and else becomes `<g1>`,
    `</g1>` or `<x1/>`. The sides of one unit share `numbers`, so that their codes match.
    """
    if not len(segment):
        return one_line(segment.text or "").strip()
    return one_line(_Segment(numbers).text_of(segment)).strip()


class _Segment:
    def __init__(self, numbers: dict[str, int]) -> None:
        self.numbers, self.seen = numbers, 0
        self.closers: dict[str, str] = {}  # for each open pair its closing tag; "": its own code

    def text_of(self, element: Element) -> str:
        parts = [element.text or ""]
        for child in element:
            parts += [self._inline(child), child.tail or ""]
        return "".join(parts)

    def _inline(self, element: Element) -> str:
        name = _local_name(element)
        if not name or name in _ANNOTATIONS:
            return ""
        if name == "cp":  # a character that XML cannot hold
            return " "
        if name in _WRAPPING:
            number = self._number(element)
            return f"<g{number}>{self.text_of(element)}</g{number}>"
        if name in _OPENING and element.get("isolated") != "yes":
            if code := _own_code(element):
                self.closers[_pair_key(element)] = ""
                return code
            number = self._number(element)
            self.closers[_pair_key(element)] = f"</g{number}>"
            return f"<g{number}>"
        if name in _CLOSING and (closer := self.closers.pop(_pair_key(element), "")):
            return closer
        if name in (*_OPENING, *_CLOSING, *_ALONE):
            return _own_code(element) or f"<x{self._number(element)}/>"
        return self.text_of(element)  # as of `mrk`, which only annotates

    def _number(self, element: Element) -> int:
        self.seen += 1
        key = element.get("x") or element.get("id") or f"number {self.seen}"
        return self.numbers.setdefault(key, len(self.numbers) + 1)


def _pair_key(element: Element) -> str:
    keys = (element.get(name) for name in ("i", "rid", "startRef", "id"))
    return next(filter(None, keys), "")


def _own_code(element: Element) -> str:
    code = (element.text or "").strip()
    items = find_items(code) if code and not len(element) else []
    if [item.text for item in items] != [code]:
        return ""
    is_variable = items[0].kind == "variable" and " " not in code
    return code if is_variable or code.startswith("<") else ""
