"""Dataclass fields that fairseq turns into command-line flags."""

from dataclasses import field
from typing import Any


def flag(default: object, help_text: str) -> Any:
    return field(default=default, metadata={"help": help_text})


def as_flag(name: str) -> str:
    return "--" + name.replace("_", "-")
