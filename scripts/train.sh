#!/usr/bin/env bash
# Trains a baseline and a VAT model with the same flags. Writes the runs OUT/RECIPE.
# Usage: [RECIPES="baseline vat"] train.sh DATA OUT [train flags, such as --size iwslt]
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
require 2 "$@"
for flag in "${@:3}"; do
  [[ $flag != --recipe* && $flag != --out* ]] || { echo "train.sh: use RECIPES and OUT" >&2 && exit 2; }
done
for recipe in ${RECIPES:-baseline vat}; do
  flags=(--recipe "$recipe" --out "$2/$recipe" "${@:3}")
  # Weights that are meant for the other recipes must leave the baseline plain.
  [[ $recipe != baseline ]] || flags+=(--vat-weight 0 --advt-weight 0)
  vat_nmt train "$1" "${flags[@]}"
done
