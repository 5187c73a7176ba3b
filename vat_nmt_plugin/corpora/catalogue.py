"""Known corpora: their parts, where the publishers keep them, and their customary settings."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ..errors import UserError

_STATMT = "https://www.statmt.org"
_MULTI30K = "https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw"


@dataclass(frozen=True)
class Part:
    prefixes: tuple[str, ...]  # the names of its files start with one of these
    urls: tuple[str, ...] = ()
    page: str = ""  # where a person can get it, if a program cannot
    archives: tuple[str, ...] = ()  # what it is called there
    release: str = ""  # how the names of its neighbours start, if its own is the same each year

    def archive_names(self) -> tuple[str, ...]:
        return self.archives or tuple(url.rpartition("/")[2] for url in self.urls)


@dataclass(frozen=True)
class KnownCorpus:
    train: list[Part]
    valid: list[Part]
    tests: list[Part]
    settings: dict[str, object] = field(default_factory=dict)


def _wit3(year: int, other: str, name: str) -> Part:
    pairs, release = (f"{other}-en", f"en-{other}"), f"20{year}-01"
    archives = (*(f"{pair}.tgz" for pair in pairs), f"{release}.tgz")
    prefixes = tuple(f"{name}.{pair}" for pair in pairs)
    return Part(
        prefixes, page=f"https://wit3.fbk.eu/{release}", archives=archives, release=f"IWSLT{year}."
    )


def _ted_tests(other: str) -> list[Part]:
    return [_wit3(16, other, f"IWSLT16.TED.tst{year}") for year in (2013, 2014)]


def _iwslt16(other: str) -> KnownCorpus:
    train, valid = _wit3(16, other, "train.tags"), _wit3(16, other, "IWSLT16.TED.tst2012")
    settings = {"subwords": "subword-nmt", "vocab_size": 16_000, "case": "keep"}
    return KnownCorpus([train], [valid], _ted_tests(other), settings)


def _iwslt14(other: str) -> KnownCorpus:
    sets = ("TED.dev2010", "TEDX.dev2012", "TED.tst2010", "TED.tst2011", "TED.tst2012")
    tests = [_wit3(14, other, f"IWSLT14.{name}") for name in sets]
    settings = {"subwords": "subword-nmt", "vocab_size": 10_000, "moses": True, "case": "lower"}
    return KnownCorpus([_wit3(14, other, "train.tags")], [], tests, settings | {"clean": False})


def _wmt14_news(other: str) -> KnownCorpus:
    def part(prefix: str, path: str) -> Part:
        return Part((prefix,), (f"{_STATMT}/{path}",))

    train = [
        part(f"europarl-v7.{other}-en", "wmt13/training-parallel-europarl-v7.tgz"),
        part(f"commoncrawl.{other}-en", "wmt13/training-parallel-commoncrawl.tgz"),
        part(f"news-commentary-v9.{other}-en", "wmt14/training-parallel-nc-v9.tgz"),
    ]
    if other == "fr":
        train.append(part("undoc.2000.fr-en", "wmt13/training-parallel-un.tgz"))
        train.append(part("giga-fren.release2.fixed", "wmt10/training-giga-fren.tar"))
    test = part(f"newstest2014-{other}en", "wmt14/test-full.tgz")
    return KnownCorpus(
        train,
        [part("newstest2013", "wmt14/dev.tgz")],
        [test],
        {"vocab_size": 37_000, "case": "keep"},
    )


def _wmt14(other: str) -> KnownCorpus:
    news = _wmt14_news(other)
    return KnownCorpus(news.train, news.valid, news.tests + _ted_tests(other), news.settings)


def _multi30k(other: str) -> KnownCorpus:
    train, valid, *tests = (
        Part((name,), tuple(f"{_MULTI30K}/{name}.{lang}.gz" for lang in (other, "en")))
        for name in ("train", "val", "test_2016_flickr", "test_2017_flickr", "test_2017_mscoco")
    )
    return KnownCorpus([train], [valid], tests, {"vocab_size": 8000})


_CORPORA: dict[str, tuple[Callable[[str], KnownCorpus], tuple[str, ...]]] = {
    "iwslt14": (_iwslt14, ("de",)),
    "iwslt16": (_iwslt16, ("de", "fr")),
    "multi30k": (_multi30k, ("de", "fr")),
    "wmt14": (_wmt14, ("de", "fr")),
    "wmt14-news": (_wmt14_news, ("de", "fr")),
}
NAMES = tuple(_CORPORA)


def known_corpus(name: str, src: str, tgt: str) -> KnownCorpus:
    if name not in _CORPORA:
        raise UserError(f"unknown corpus {name!r}; choose from {', '.join(NAMES)}")
    build, others = _CORPORA[name]
    other = src if tgt == "en" else tgt
    if "en" not in (src, tgt) or other not in others:
        raise UserError(f"{name} has no {src}-{tgt}; it pairs en with {' or '.join(others)}")
    return build(other)
