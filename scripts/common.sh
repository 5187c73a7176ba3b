# shellcheck shell=bash
# What the recipes share. Sourced, not run.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# The installed command if there is one, or else this checkout's.
vat_nmt() {
  if command -v vat-nmt >/dev/null; then
    vat-nmt "$@"
  else
    "$root/scripts/setup.sh" && "$root/.venv/bin/python" -m vat_nmt_plugin "$@"
  fi
}

# require N "$@": print the script's opening comment, unless N plain arguments come first.
require() {
  local count=$1 argument
  shift
  for argument in "${@:1:count}"; do
    [[ $argument != -* ]] && count=$((count - 1))
  done
  ((count == 0)) && return
  sed -n '2,/shellcheck/{/shellcheck/!s/^# \{0,1\}//p;}' "$0" >&2
  [[ ${1:-} == -h || ${1:-} == --help ]] && exit 0
  exit 2
}

# prepare_corpus NAME SRC-TGT OUT [ARCHIVE_OR_FOLDER...] [FLAG...]
prepare_corpus() {
  local arguments=(--corpus "$1" --src "${2%-*}" --tgt "${2#*-}" --out "$3")
  shift 3
  while (($#)) && [[ $1 != -* ]]; do
    arguments+=(--from "$1")
    shift
  done
  vat_nmt prepare "${arguments[@]}" "$@"
}
