# Sato, Suzuki and Kiyono (2019): method x perturbed side for the Transformer, on IWSLT16 en-de.
data:
  en-de: {corpus: iwslt16, src: en, tgt: de}
size: iwslt
seeds: [1, 2, 3]
systems:
  - recipes: [baseline]
  - recipes: [advt, vat]
    grid: {perturb: [enc, dec, both]}
