#!/usr/bin/env bash
# Compares the runs in the folder RUNS with the one named baseline. Writes RUNS/report.
# Usage: evaluate.sh RUNS [evaluate flags]
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
require 1 "$@"
runs=() baseline=()
for model in "$1"/*/model.pt; do
  [[ -e $model ]] || { echo "evaluate.sh: $1 holds no finished run" >&2 && exit 1; }
  runs+=("$(dirname "$model")")
done
[[ ! -e $1/baseline/model.pt ]] || baseline=(--baseline baseline)
vat_nmt evaluate "${runs[@]}" --out "$1/report" ${baseline[@]+"${baseline[@]}"} "${@:2}"
