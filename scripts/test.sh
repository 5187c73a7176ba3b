#!/usr/bin/env bash
# Sets up .venv, then runs the tests. `-m slow` runs the second tier.
# Usage: [VAT_NMT_TEST_DATA=DIR] scripts/test.sh [PYTEST ARGUMENTS]
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
scripts/setup.sh test
exec .venv/bin/python -m pytest "$@"
