#!/usr/bin/env bash
# Sets up .venv, then trains and compares a baseline and a robust model on a synthetic corpus.
# Usage: scripts/demo.sh [--out DIR]
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
"$root/scripts/setup.sh"
exec "$root/.venv/bin/python" -m vat_nmt_plugin demo "$@"
