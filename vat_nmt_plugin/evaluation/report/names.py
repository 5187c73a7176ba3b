"""What the metrics are called in prose."""

NAMES = {
    "bleu": "BLEU",
    "chrf": "chrF",
    "chrf++": "chrF++",
    "accuracy": "accuracy",
    "f1": "entity F1",
}


def capitalised(text: str) -> str:
    return text if text.startswith(NAMES["chrf"]) else text[:1].upper() + text[1:]
