# Sato, Suzuki and Kiyono (2019): model x method x perturbed side, on IWSLT16 en-de.
data:
  en-de: {corpus: iwslt16, src: en, tgt: de}
size: iwslt
grid:
  arch: [robust_transformer_iwslt, lstm]
systems:
  - recipes: [baseline]
  - recipes: [advt, vat]
    grid: {perturb: [enc, dec, both]}
