"""The choices that commands offer."""

BACKTRANSLATION_METHODS = ("beam", "sampling", "topk", "noised-beam")
CHOICE_SETS = ("clean", "both")  # the development text that a run's model is chosen on
EXPORT_FORMATS = ("fairseq", "ctranslate2")
QUANTIZATIONS = ("float32", "int8")
ENGINES = ("auto", "ctranslate2", "fairseq")
DEVICES = ("cpu", "cuda")
ENGINE, DEVICE = "auto", "cpu"  # the defaults
MISALIGNED = ("stop", "drop", "keep")  # what `prepare` does where the sides do not match
MAX_DROPPED = 1 / 3  # the share of a corpus that `prepare` may drop without asking
BEAM = 5
SEED = 1
METRICS = ("bleu", "chrf", "chrf++")  # by which a translation model can be chosen
LABEL_TASKS = ("classify", "tag")
HEADS = 4  # of a bottleneck, and the slices of a saliency map
RECIPE, SIZE = "robust", "tiny"
