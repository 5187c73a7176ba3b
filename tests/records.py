"""Typed records as the plain values that their JSON files hold."""

import msgspec


def stored(folder):
    return msgspec.to_builtins(folder.manifest)
