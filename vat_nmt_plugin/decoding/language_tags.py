"""The tags that tell a multilingual checkpoint which languages are meant."""

import logging
import re
from argparse import Namespace
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError
from ..storage.checkpoints import read_checkpoint
from ..text.languages import closest, is_language_code

logger = logging.getLogger(__name__)

_IN_TEXT = re.compile(r"▁?(?:<2([\w-]+)>|>>([\w-]+)<<|__([\w-]+)__)")
_UNSUPPORTED_TASKS = ("multilingual_translation", "translation_from_pretrained_bart")


class Tags(NamedTuple):
    source: str = ""
    target: str = ""
    added: tuple[str, ...] = ()  # to the dictionaries, by fairseq, when training began


def language_tags(path: Path, pieces: set[str], src: str, tgt: str) -> Tags:
    cfg = read_checkpoint(path)["cfg"]
    task = cfg.get("task") or cfg["model"]
    task = Namespace(**task) if isinstance(task, dict) else task
    name = getattr(task, "_name", None) or getattr(task, "task", None)
    if name in _UNSUPPORTED_TASKS or getattr(task, "lang_tok_replacing_bos_eos", False):
        raise UserError(f"{path}: puts language tags in place of end symbols, which is unsupported")
    if name == "translation_multi_simple_epoch":
        tags = _added_by_fairseq(path, task, pieces, src, tgt)
    else:
        tags = _written_into_the_text(path, pieces, src, tgt)
    if tags.source or tags.target:
        logger.info("%s: is given the tags %s", path, " and ".join(filter(None, tags[:2])))
    return tags


def _added_by_fairseq(path: Path, task: Namespace, pieces: set[str], src: str, tgt: str) -> Tags:
    form = "[{}]" if str(getattr(task, "lang_tok_style", "")) == "mbart" else "__{}__"
    pairs = _listed(task.lang_pairs)
    languages = _listed(getattr(task, "langs", None))
    if not languages and getattr(task, "lang_dict", None) and Path(task.lang_dict).is_file():
        languages = Path(task.lang_dict).read_text(encoding="utf-8").split()
    languages = languages or sorted({lang for pair in pairs for lang in pair.split("-")})

    tag_of = {
        "src": form.format(_one_of(languages, src, tgt, path)),
        "tgt": form.format(_one_of(languages, tgt, src, path)),
    }
    added = [tag for tag in map(form.format, languages) if tag not in pieces]
    if form == "[{}]" and "<mask>" not in pieces:
        added.append("<mask>")
    if getattr(task, "fixed_dictionary", None):
        added = []
    source = tag_of.get(str(getattr(task, "encoder_langtok", None)), "")
    target = tag_of["tgt"] if getattr(task, "decoder_langtok", False) else ""
    return Tags(source, target, tuple(added))


def _written_into_the_text(path: Path, pieces: set[str], src: str, tgt: str) -> Tags:
    """By custom such a tag names the target language, and begins the source."""
    tags = {}
    for found in filter(None, map(_IN_TEXT.fullmatch, sorted(pieces))):
        language = "".join(filter(None, found.groups()))
        if is_language_code(language) and language not in ("src", "tgt"):
            tags[language] = found[0]
    return Tags(tags[_one_of(list(tags), tgt, src, path)]) if tags else Tags()


def _one_of(languages: list[str], wanted: str, other: str, path: Path) -> str:
    places = closest(languages, wanted, other)
    if len(places) != 1:
        raise UserError(f"{path}: has no one tag for {wanted}; its tags are {', '.join(languages)}")
    return languages[places[0]]


def _listed(value: str | list[str] | None) -> list[str]:
    return value.split(",") if isinstance(value, str) else list(value or ())
