"""YAML, read so that a slip in it is never passed over in silence."""

from pathlib import Path

import yaml

from ..errors import UserError

_MOST_BYTES = 1 << 20
_MOST_VALUES = 100_000  # once every alias is written out
_TEXT = "tag:yaml.org,2002:str"
_MERGE = "tag:yaml.org,2002:merge"
_NAMES = ("src", "tgt")  # `no` is Norwegian here, and not false


def read_yaml(path: Path) -> dict[str, object]:
    if path.stat().st_size > _MOST_BYTES:
        raise UserError(f"{path}: is larger than {_MOST_BYTES:,} bytes, which no settings need")
    try:
        loader = yaml.SafeLoader(path.read_bytes())
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            raise UserError(f"{path}: expected lines of the form `key: value`")
        _check(root, path)
        return loader.construct_document(root)
    except (yaml.YAMLError, RecursionError) as error:
        raise UserError(f"{path}: not valid YAML: {' '.join(str(error).split())}") from None


def _check(root: yaml.Node, path: Path) -> None:
    waiting = [root]
    for _ in range(_MOST_VALUES):
        if not waiting:
            return
        node = waiting.pop()
        if isinstance(node, yaml.MappingNode):
            _check_keys(node, path)
            waiting += [value for _, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            waiting += node.value
        if len(waiting) > _MOST_VALUES:
            break
    raise UserError(f"{path}: its aliases expand to over {_MOST_VALUES:,} values")


def _check_keys(mapping: yaml.MappingNode, path: Path) -> None:
    """Also makes each key a text, whatever it looks like."""
    lines: dict[str, int] = {}
    for key, value in mapping.value:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise UserError(f"{path}:{line}: a key must be a plain name")
        if key.tag == _MERGE:
            continue
        key.tag, name = _TEXT, key.value.lstrip("-").replace("_", "-")
        if name in lines:
            raise UserError(f"{path}:{line}: repeats the key {key.value} of line {lines[name]}")
        lines[name] = line
        if name in _NAMES and isinstance(value, yaml.ScalarNode):
            value.tag = _TEXT
