import pytest

from tests.builders import parse
from vat_nmt_plugin.errors import UserError
from vat_nmt_plugin.storage.configs import names
from vat_nmt_plugin.storage.flags import as_arguments
from vat_nmt_plugin.training.recipes import resolve_flags


@pytest.mark.parametrize("size", names("sizes"))
@pytest.mark.parametrize(
    "recipe, weights",
    [("baseline", (0, 0)), ("advt", (1, 0)), ("vat", (0, 1)), ("vat-advt", (1, 1))],
)
def test_fairseq_accepts_every_recipe_and_size(recipe, size, weights):
    args = parse(
        " ".join(a.replace(" ", "") for a in as_arguments(resolve_flags(recipe, size, [])))
    )
    assert args.arch == f"robust_transformer_{size.removesuffix('-adam')}"
    assert (args.advt_weight, args.vat_weight) == weights


@pytest.mark.parametrize(
    "recipe, bottleneck, tc_weight",
    [("vib", "vib", 0), ("vib-tc", "vib", None), ("heads", "heads", None)],
)
def test_bottleneck_recipes(recipe, bottleneck, tc_weight):
    flags = as_arguments(resolve_flags(recipe, "iwslt", []))
    args = parse(" ".join(word.replace(" ", "") for word in flags))
    assert (args.bottleneck, args.tc_weight, args.vat_weight) == (bottleneck, tc_weight, 0)


def test_files_and_then_the_command_line_override(tmp_path):
    recipe = tmp_path / "mine.yaml"
    recipe.write_bytes(
        b"\xef\xbb\xbfshare_all_embeddings: false\r\nmixed-precision: off\r\nlr: 1\r\nseed: 4\r\n"
    )
    flags = resolve_flags(str(recipe), "tiny", ["--lr=2", "--cpu", "--lenpen", "-1"])
    assert "share-all-embeddings" not in flags
    tail = "--mixed-precision off --seed 4 --lr 2 --cpu --lenpen -1"
    assert as_arguments(flags)[-9:] == tail.split()


def test_mistakes_are_named(tmp_path):
    with pytest.raises(UserError, match=r"unknown recipe 'vta'; choose from .*vat"):
        resolve_flags("vta", "tiny", [])
    with pytest.raises(UserError, match="unexpected argument 'stray'"):
        resolve_flags("vat", "tiny", ["stray"])
    (tmp_path / "bad.yaml").write_text("lr: 1\nseed: [\n")
    with pytest.raises(UserError, match=r"bad\.yaml: not valid YAML.* line 3"):
        resolve_flags(str(tmp_path / "bad.yaml"), "tiny", [])


def test_the_tiny_size_also_takes_an_lstm():
    flags = as_arguments(resolve_flags("vat", "tiny", ["--arch", "lstm"]))
    assert parse(" ".join(word.replace(" ", "") for word in flags)).arch == "lstm"
