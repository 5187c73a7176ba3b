"""What may stand for each word of the attacked sentences. All systems face the same lists."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from tqdm import tqdm

from ...corpora.word_lists import read_word_lists
from ...errors import UserError, needs_extra
from ...text.languages import base_language
from ...text.words import Sentence
from ..task import Task
from .candidates import Neighbours, character_candidates, nearest_words, word_candidates
from .plan import Attack
from .search import Candidates
from .target import Target


@dataclass
class SwapLists:
    plan: Attack
    task: Task
    sentences: list[Sentence]
    target: Target  # whose embeddings give neighbours, where no list is named
    text: Sequence[str]  # from whose words those are taken

    def for_method(self, method: str) -> list[Candidates]:
        return self._of_characters if method == "gradient-char" else self._of_words

    @cached_property
    def _of_characters(self) -> list[Candidates]:
        return [character_candidates(sentence) for sentence in self.sentences]

    @cached_property
    def _of_words(self) -> list[Candidates]:
        neighbours, plan = self._neighbours(), self.plan
        takes_phrases = not self.task.obstacle("phrases")

        @cache
        def allowed(word: str) -> list[str]:
            return [swap for swap in neighbours(word) if takes_phrases or " " not in swap]

        lists = [word_candidates(sentence, allowed) for sentence in self.sentences]
        if not any(lists):
            origin = plan.synonyms or plan.wordnet or "the test set"
            raise UserError(f"{origin}: offers no swap for any word")
        if not plan.language_model:
            return lists
        with needs_extra("lm"):
            from .language_model import LanguageModel
        model = LanguageModel(plan.language_model)
        sentences = tqdm(self.sentences, "language model", disable=None, leave=False)
        return [*map(model.filter, sentences, lists)]

    def _neighbours(self) -> Neighbours:
        if self.plan.synonyms:
            lists = read_word_lists(self.plan.synonyms)
            return lambda word: lists.get(word, ())
        if self.plan.wordnet:
            lang = self.task.languages[0]
            if base_language(lang) != "en":
                raise UserError(
                    f"--wordnet is English, but the source language is {lang}; use --synonyms"
                )
            with needs_extra("wordnet"):
                from .wordnet import wordnet_synonyms
            return wordnet_synonyms(self.plan.wordnet)
        # In a joint vocabulary a word's nearest neighbour is its translation, so take source words.
        counts = Counter(word for line in self.text for word in Sentence.of(line).words)
        commonest_forms = {word.lower(): word for word, _ in reversed(counts.most_common())}
        words = sorted(commonest_forms.values())
        return nearest_words(words, self.target.word_vectors(words)) if words else lambda _: ()
