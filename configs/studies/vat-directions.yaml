# Sato, Suzuki and Kiyono (2019): the four IWSLT16 directions, with both sides perturbed.
data:
  de-en: {corpus: iwslt16, src: de, tgt: en}
  fr-en: {corpus: iwslt16, src: fr, tgt: en}
  en-de: {corpus: iwslt16, src: en, tgt: de}
  en-fr: {corpus: iwslt16, src: en, tgt: fr}
size: iwslt
seeds: [1, 2, 3]
recipes: [baseline, vat, vat-advt]
