"""The reference pages name every flag, with its real default."""

import argparse
import dataclasses
import re

from tests.builders import VatConfig
from tests.processes import ROOT
from vat_nmt_plugin.cli.parser import build_parser
from vat_nmt_plugin.compat.flag_fields import as_flag
from vat_nmt_plugin.criterions.config import BOTTLENECK_DEFAULTS, RobustConfig
from vat_nmt_plugin.tasks.noisy_translation import NoisyTranslationConfig
from vat_nmt_plugin.training.study_plan import read_study


def test_criterion_flags_and_defaults():
    page = (ROOT / "docs/flags.md").read_text()
    documented = dict(re.findall(r"^\| `(--[\w-]+)` \| `?([\w.]+)`? \|", page, re.M))
    for field in dataclasses.fields(VatConfig):
        if field.name in VatConfig.__annotations__ and field.metadata.get("help"):
            default = documented[as_flag(field.name)]
            real = BOTTLENECK_DEFAULTS.get(field.name, field.default)
            assert default == "above" or type(real)(default) == real


def test_task_flags_and_the_defaults_of_robust():
    page = (ROOT / "docs/flags.md").read_text()
    documented = dict(re.findall(r"^\| `(--[\w-]+)` \| `?([\w.:,]+)`? \|", page, re.M))
    for field in dataclasses.fields(NoisyTranslationConfig):
        if field.name in NoisyTranslationConfig.__annotations__ and field.metadata.get("help"):
            default = documented[as_flag(field.name)].replace("none", "")
            assert type(field.default)(default) == field.default
    for name in RobustConfig.__annotations__:
        assert f"{as_flag(name)} {str(getattr(RobustConfig, name)).removesuffix('.0')}" in page


def test_command_flags():
    page = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    (commands,) = (a for a in build_parser()._actions if isinstance(a, argparse._SubParsersAction))
    for name, parser in commands.choices.items():
        assert f"vat-nmt {name}" in page
        for flag in {*parser._option_string_actions} - {"-h", "--help"}:
            assert f"`{flag}`" in page


def test_the_example_study_is_valid(tmp_path):
    example = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/evaluation.md").read_text(), re.S)[1]
    (tmp_path / "study.yaml").write_text(example)
    assert len(read_study(str(tmp_path / "study.yaml")).variants) == 5
