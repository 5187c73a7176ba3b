"""The reference pages name every flag, with its real default."""

import argparse
import dataclasses
import re

from tests.builders import VatConfig
from tests.processes import ROOT
from vat_nmt_plugin.cli.parser import build_parser


def test_criterion_flags_and_defaults():
    page = (ROOT / "docs/flags.md").read_text()
    documented = dict(re.findall(r"^\| `(--[\w-]+)` \| `?([\w.]+)`? \|", page, re.M))
    for field in dataclasses.fields(VatConfig):
        if field.name in VatConfig.__annotations__ and field.metadata.get("help"):
            default = documented["--" + field.name.replace("_", "-")]
            assert default == "above" or type(field.default)(default) == field.default


def test_command_flags():
    page = (ROOT / "docs/commands.md").read_text()
    (commands,) = (a for a in build_parser()._actions if isinstance(a, argparse._SubParsersAction))
    for name, parser in commands.choices.items():
        assert f"vat-nmt {name}" in page
        for flag in {*parser._option_string_actions} - {"-h", "--help"}:
            assert f"`{flag}`" in page
