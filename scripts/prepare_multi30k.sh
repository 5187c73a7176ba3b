#!/usr/bin/env bash
# Prepares the Multi30k image captions. Writes the data folder OUT.
# Usage: prepare_multi30k.sh {de-en|en-de|fr-en|en-fr} OUT [ARCHIVE_OR_FOLDER...] [prepare flags]
# 8,000 shared pieces; test sets Flickr 2016, Flickr 2017 and MSCOCO 2017.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
require 2 "$@"
prepare_corpus multi30k "$@"
