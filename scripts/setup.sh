#!/usr/bin/env bash
# Installs this checkout into .venv, or does nothing if that is up to date.
# Usage: [PYTHON=python3.12] scripts/setup.sh [EXTRA...]      (the extras of pyproject.toml)
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

usable() {
  "$1" -c '
import sys, importlib.util as util
version = sys.version_info[:2]
sys.exit(not (version in ((3, 11), (3, 12), (3, 13)) or version == (3, 10) and util.find_spec("fairseq")))
' 2>/dev/null
}

create_venv() {
  local python candidates=(python3 python3.12 python3.13 python3.11)
  [[ -z ${PYTHON:-} ]] || candidates=("$PYTHON")
  for python in "${candidates[@]}"; do
    usable "$python" || continue
    if [[ $("$python" -V) == "Python 3.10."* ]]; then
      "$python" -m venv --system-site-packages .venv # keeps the existing fairseq
    else
      "$python" -m venv .venv
    fi
    return
  done
  echo "setup: need Python 3.11 to 3.13, or 3.10 with fairseq installed; name one in PYTHON" >&2
  exit 1
}

pip() { .venv/bin/python -m pip --disable-pip-version-check "$@"; }

# The default Linux build brings gigabytes of CUDA libraries.
install_cpu_torch() {
  local version
  version=$(pip index versions torch 2>/dev/null | grep -Eo '[0-9.]+\+cpu' | sed -n 1p) || true
  if [[ -n $version ]]; then
    pip install --quiet "torch==$version"
  else
    pip install --quiet --retries 1 --timeout 15 --index-url https://download.pytorch.org/whl/cpu \
      "torch>=2.6" 2>/dev/null || echo "setup: found no CPU-only torch; taking the default one" >&2
  fi
}

stamp=.venv/installed-$({ pwd && cat pyproject.toml setup.py; } | cksum | cut -d' ' -f1)
extras=$(IFS=, && echo "$*")
if grep -qsx -- "$extras" "$stamp" || [[ -z $extras && -e $stamp ]]; then
  exit 0
fi

echo "setup: installing into .venv; the first time takes a few minutes" >&2
[[ -x .venv/bin/pip ]] || create_venv
# A cluster's login node has no GPU of its own, but Slurm knows those of the other nodes.
has_gpus() {
  nvidia-smi -L >/dev/null 2>&1 || [[ $(sinfo --noheader --format %G 2>/dev/null) == *gpu* ]]
}
if ! pip show --quiet torch 2>/dev/null && ! has_gpus; then
  install_cpu_torch
fi
# Where fairseq has no wheel it builds against these. In isolation it would fetch its own torch.
pip install --quiet "torch>=2.6" numpy cython "setuptools>=68" wheel
pip install --quiet --no-build-isolation --editable ".${extras:+[$extras]}"
echo "$extras" >>"$stamp"
