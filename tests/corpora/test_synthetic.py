import re
from pathlib import Path

from vat_nmt_plugin.corpora.plain import read_lines
from vat_nmt_plugin.corpora.synthetic import write_synthetic_corpus


def test_splits_are_disjoint_and_follow_the_grammar(tmp_path):
    prefixes = write_synthetic_corpus(tmp_path, {"train": 2000, "test": 200})
    train, test = (list(read_lines(Path(f"{prefix}.de"))) for prefix in prefixes.values())
    assert len({*train, *test}) == 2200
    text = "\n".join(train).lower()
    for grammatical in (
        r"ein kleiner hund",
        r"ein kleines kind",
        r"den \w+en kindern",
        r"^heute sieht (der|die|das) ",
        r", weil .* gesehen haben\.$",
    ):
        assert re.search(grammatical, text, re.M), grammatical
    assert not re.search(r"\bein \w+e \w|\bdas (hund|katze)\b|^die hunde (hat|sieht) ", text, re.M)
