#!/usr/bin/env bash
# Prepares TED talks. Writes the data folder OUT.
# Usage: prepare_iwslt.sh 16 {de-en|en-de|fr-en|en-fr} OUT [ARCHIVE_OR_FOLDER...] [prepare flags]
#        prepare_iwslt.sh 14 {de-en|en-de} OUT [ARCHIVE_OR_FOLDER...] [prepare flags]
# 16: BPE 16,000, development set tst2012, test sets tst2013 and tst2014.
# 14: the standard benchmark: Moses tokens, lower case, BPE 10,000, 6,750 test lines.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
require 3 "$@"
prepare_corpus "iwslt${1#20}" "${@:2}"
