"""English synonyms from a WordNet 3 folder, read by NLTK."""

import io
import warnings
from functools import lru_cache
from pathlib import Path

import nltk.data
from nltk.corpus.reader import WordNetCorpusReader

from ...errors import UserError
from .candidates import Neighbours

_LEXICOGRAPHER_FILES = 45


class _Reader(WordNetCorpusReader):
    """Debian's package leaves out two files that synonyms do not need."""

    def open(self, file: str) -> object:
        if file == "lexnames":
            return io.StringIO("".join(f"{n} {n} 0\n" for n in range(_LEXICOGRAPHER_FILES)))
        return super().open(file)

    def map_wn(self, version: str = "wordnet") -> None:
        """The mapping to other languages' wordnets, which would read `index.sense`."""


@lru_cache(1)  # a study attacks many times
def wordnet_synonyms(folder: Path) -> Neighbours:
    if not (folder / "index.noun").is_file():
        raise UserError(
            f"{folder}: holds no WordNet; install Debian's wordnet-base, or name a folder"
        )
    nltk.data.path.append(str(folder.resolve()))  # NLTK reads only from the folders on this list
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that other languages are unavailable
        reader = _Reader(str(folder.resolve()), None)

    def synonyms(word: str) -> list[str]:
        own = {reader.morphy(word, part) for part in "nvar"}
        names = (name for sense in reader.synsets(word) for name in sense.lemma_names())
        return [name for name in names if name.isalpha() and name.lower() not in own]

    return synonyms
