# Sato, Suzuki and Kiyono (2019): method x perturbed side for the LSTM, on IWSLT16 en-de.
data:
  en-de: {corpus: iwslt16, src: en, tgt: de}
size: iwslt
flags: {arch: lstm}
seeds: [1, 2, 3]
systems:
  - recipes: [baseline]
  - recipes: [advt, vat]
    grid: {perturb: [enc, dec, both]}
