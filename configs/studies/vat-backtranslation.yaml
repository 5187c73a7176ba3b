# Sato, Suzuki and Kiyono (2019): the same directions, with back-translated WMT14 news.
# Put news text, one sentence a line, as news.LANG in a --from folder.
data:
  de-en: {corpus: iwslt16, src: de, tgt: en, mono: news.en}
  fr-en: {corpus: iwslt16, src: fr, tgt: en, mono: news.en}
  en-de: {corpus: iwslt16, src: en, tgt: de, mono: news.de}
  en-fr: {corpus: iwslt16, src: en, tgt: fr, mono: news.fr}
size: iwslt
seeds: [1, 2, 3]
systems:
  - recipes: [baseline]
  - recipes: [baseline, vat, vat-advt]
    backtranslated: true
