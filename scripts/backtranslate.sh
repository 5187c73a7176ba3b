#!/usr/bin/env bash
# Back-translates target-language text, and trains on the mix. Writes OUT/data and OUT/RECIPE.
# Usage: [METHOD=beam] [RECIPES="baseline vat"] backtranslate.sh DATA MONOLINGUAL OUT [train flags]
# The train flags, such as --size iwslt, serve the reverse model too.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
require 3 "$@"
vat_nmt backtranslate "$1" --mono "$2" --out "$3/data" --method "${METHOD:-beam}" "${@:4}"
"$root/scripts/train.sh" "$3/data" "$3" "${@:4}"
