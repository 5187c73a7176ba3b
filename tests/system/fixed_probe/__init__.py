"""A user-dir that loads the plugin with a probe that does not depend on the generator's state."""

import pytest

from tests.builders import fix_probe

fix_probe(pytest.MonkeyPatch())
