#!/usr/bin/env bash
# Prepares WMT14 news translation. Writes the data folder OUT.
# Usage: prepare_wmt.sh {en-de|de-en|en-fr|fr-en} OUT [ARCHIVE_OR_FOLDER...] [prepare flags]
# 37,000 shared pieces, development set newstest2013, test set newstest2014, and IWSLT16 TED
# tst2013 and tst2014 as out-of-domain tests. `--corpus wmt14-news` leaves TED out.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
require 2 "$@"
prepare_corpus wmt14 "$@"
