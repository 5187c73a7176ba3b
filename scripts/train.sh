#!/usr/bin/env bash
# Trains a baseline and a VAT model with the same flags. Writes the runs OUT/RECIPE.
# Usage: [RECIPES="baseline vat"] train.sh DATA OUT [train flags, such as --size iwslt]
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
require 2 "$@"
for recipe in ${RECIPES:-baseline vat}; do
  vat_nmt train "$1" --recipe "$recipe" --out "$2/$recipe" "${@:3}"
done
