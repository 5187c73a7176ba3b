# Wu, Li, Ao, Meng, Wu and Li (2020): trained on WMT14 en-de news, tested on TED talks too.
data:
  en-de: {corpus: wmt14, src: en, tgt: de}
size: base
recipes: [baseline, vib, heads, vib-tc]
