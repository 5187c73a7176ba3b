import json

import pytest

from tests.pipeline.test_saliency import run_with
from tests.reference import reference_query
from vat_nmt_plugin.cli.main import main
from vat_nmt_plugin.decoding.reference_loss import ReferenceLoss
from vat_nmt_plugin.decoding.stored_model import StoredModel
from vat_nmt_plugin.text.words import Sentence

METHODS = ["pwws", "genetic", "gradient-word", "gradient-char"]


@pytest.mark.parametrize("kind", ["none", "heads"])
def test_batched_queries_equal_single_ones(data, run, tmp_path, kind):
    loss = ReferenceLoss(StoredModel.of_run(run_with(kind, run, tmp_path / "run")))
    sources, reference = [*data.lines("test", "de") * 3, "", "漢"], data.lines("test", "en")[0]
    expected = {source: reference_query(loss, reference, source) for source in set(sources)}
    assert loss(reference, sources) == pytest.approx([*map(expected.get, sources)], rel=1e-4)


def test_every_attack_beats_random_edits_with_the_same_budget(run, tmp_path, capsys):
    options = ["--sentences", "30", "--population", "6", "--generations", "3", "--beam", "1"]
    arguments = [f"a={run.path}", f"b={run.path}", "--out", str(tmp_path), "--method", *METHODS]
    assert main(["attack", *arguments, *options]) == 0
    systems = json.loads((tmp_path / "attack.json").read_bytes())["systems"]
    assert systems["a"] == systems["b"]
    sources = (tmp_path / "sentences/source.txt").read_text().splitlines()
    for method in METHODS:
        attacked, control = systems["a"][method], systems["a"][f"{method}-random"]
        assert attacked["chrf_drop"] > control["chrf_drop"] and attacked["queries"] > 1
        assert attacked["words_changed"] == control["words_changed"] > 0.8
        saved = (tmp_path / f"sentences/a/{method}.de").read_text().splitlines()
        for before, after in zip(map(Sentence.of, sources), map(Sentence.of, saved), strict=True):
            changed = sum(a != b for a, b in zip(before.words, after.words, strict=True))
            assert changed <= max(1, len(before.words) // 5) and before.gaps == after.gaps
    assert "gradient-char-random" in capsys.readouterr().out


def test_a_users_neighbour_list_is_the_only_source_of_swaps(run, tmp_path, capsys):
    (tmp_path / "list").write_bytes(b"\xef\xbb\xbfDER ein\r\n\r\ndie eine\r\n")
    arguments = ["attack", str(run.path), "--out", str(tmp_path), "--sentences", "9"]
    assert main([*arguments, "--synonyms", str(tmp_path / "list")]) == 0
    before, after = (
        (tmp_path / "sentences" / x).read_text().lower().split()
        for x in ("source.txt", "run/pwws.de")
    )
    swaps = {(a, b) for a, b in zip(before, after, strict=True) if a != b}
    assert swaps and swaps <= {("der", "ein"), ("die", "eine")}
    assert main([*arguments, "--wordnet"]) == 1
    assert "--wordnet is English" in capsys.readouterr().err
