#!/usr/bin/env bash
# Installs the last commit from a wheel and from a git URL, on each supported Python, and runs
# `vat-nmt doctor` each time. Python and a CPU-only torch come from conda-forge; so does fairseq on 3.10.
# Usage: [CONDA=micromamba] scripts/install_matrix.sh [3.10 3.11 3.12 3.13]
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" # so that nothing is imported from the checkout
git clone --quiet "$root" source
(($#)) || set -- 3.10 3.11 3.12 3.13

check() { # VERSION
  local env=$work/env-$1 packages=("python=$1" 'pytorch=*=cpu*' pip numpy cython setuptools wheel)
  local pip=("$env/bin/python" -m pip --quiet --disable-pip-version-check) package
  [[ $1 != 3.10 ]] || packages+=(fairseq)
  "${CONDA:-micromamba}" create --quiet --yes --prefix "$env" --override-channels -c conda-forge "${packages[@]}" || return
  "${pip[@]}" wheel --no-deps --no-build-isolation --wheel-dir "$env/dist" ./source || return
  for package in "$env"/dist/*.whl "git+file://$work/source"; do
    "${pip[@]}" install --no-build-isolation "$package" || return
    "$env/bin/vat-nmt" doctor || return
    "${pip[@]}" uninstall --yes vat-nmt || return
  done
  rm -rf "$env"
}

status=0
for version in "$@"; do
  if check "$version" >"$version.log" 2>&1; then
    echo "Python $version: ok from a wheel and a git URL; $(grep -m1 '^fairseq ' "$version.log")"
  else
    echo "Python $version: FAILED" && tail -n 30 "$version.log"
    status=1
  fi
done
exit $status
