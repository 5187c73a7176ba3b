"""Generated reviews and tagged sentences, which any of the encoders can learn."""

import csv
from random import Random

FILLERS = ("the", "film", "plot", "was", "quite", "and", "music", "really", "story", "today")
OPINIONS = {"good": ("great", "lovely", "superb"), "bad": ("awful", "boring", "dreadful")}
ENTITIES = {"PER": ("Anna", "Omar Khan", "Li Wei"), "LOC": ("Paris", "New York", "Oslo")}


def reviews(count, seed):
    rng, rows = Random(seed), []
    for _ in range(count):
        label, words = rng.choice([*OPINIONS]), rng.choices(FILLERS, k=rng.randint(4, 9))
        words.insert(rng.randrange(len(words)), rng.choice(OPINIONS[label]))
        rows.append((" ".join(words), label))
    return rows


def tagged(count, seed):
    """Lists of (word, tag)."""
    rng, sentences = Random(seed), []
    for _ in range(count):
        sentence = []
        for kind in rng.choices([*ENTITIES], k=2):
            sentence += [(word, "O") for word in rng.choices(FILLERS, k=rng.randint(1, 4))]
            name = rng.choice(ENTITIES[kind]).split()
            sentence += [(word, f"{'I' if n else 'B'}-{kind}") for n, word in enumerate(name)]
        sentences.append(sentence)
    return sentences


def write_table(path, rows, header=("text", "label"), **style):
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, **style).writerows([header, *rows])
    return path


def write_conll(path, sentences):
    path.write_text("\n".join("".join(f"{w} {t}\n" for w, t in words) for words in sentences))
    return path
