#!/usr/bin/env bash
# Checks the GPU's gradients against the CPU's, and prints the speed table. Writes work/gpu.json.
# Usage: scripts/check_gpu.sh [--sizes iwslt base] [--max-tokens 4096]
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
scripts/setup.sh test
exec .venv/bin/python -m benchmarks.gpu "$@"
