"""Writes the classification and tagging samples as the files that the shipped studies name."""

import argparse
import csv
import shutil
from itertools import groupby
from pathlib import Path
from random import Random

from vat_nmt_plugin.corpora.plain import read_lines, write_lines

SPLITS = ("train", "dev", "test")
SENTIMENTS = ("negative", "positive")
UD_GENRES = ("weblog", "newsgroup", "email", "reviews", "answers")
# The types that WikiGold and WNUT17 share. All others become O.
ENTITY_TYPES = {"PER": "PER", "LOC": "LOC", "ORG": "ORG"}
ENTITY_TYPES |= {"person": "PER", "location": "LOC", "corporation": "ORG", "group": "ORG"}


def write_csv(path: Path, rows: list) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([("text", "label"), *rows])


def write_blocks(path: Path, blocks: list[list[str]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_lines(path, (line for block in blocks for line in (*block, "")))


def read_blocks(*paths: Path) -> list[list[str]]:
    lines = (line for path in paths for line in (*read_lines(path), ""))
    return [list(block) for full, block in groupby(lines, lambda x: bool(x.strip())) if full]


def split(items: list, dev: int, test: int) -> dict[str, list]:
    items = Random(1).sample(items, len(items))
    return {"train": items[dev + test :], "dev": items[:dev], "test": items[dev : dev + test]}


def classification(source: Path, out: Path) -> None:
    for name in SPLITS:
        rows = (line.split(" ", 1) for line in read_lines(source / f"sst2/stsa.binary.{name}"))
        write_csv(out / f"sst2/{name}.csv", [(text, SENTIMENTS[int(x)]) for x, text in rows])
    topics = list(read_lines(source / "ag_news/classes.txt"))
    news = [
        (f"{title} . {text}".replace("\\", " "), topics[int(number) - 1])
        for number, title, text in csv.reader(read_lines(source / "ag_news/test.csv"))
    ]
    for name, rows in split(news, 600, 1000).items():
        write_csv(out / f"ag_news/{name}.csv", rows[:3000])
    for shop, own, name in (
        ("yelp", "dev", "train"),
        ("yelp", "test", "test"),
        ("amazon", "test", "test"),
    ):
        files = {x: source / f"{shop}/sentiment.{own}.{n}" for n, x in enumerate(SENTIMENTS)}
        rows = [(line, label) for label, file in files.items() for line in read_lines(file)]
        write_csv(out / f"{shop}/{name}.csv", rows)
    spam = source / "opinion_spam/deceptive-opinion.csv"
    reviews = list(csv.DictReader(f"{line}\n" for line in read_lines(spam)))
    negative, positive = (
        [(row["text"], row["deceptive"]) for row in reviews if row["polarity"] == polarity]
        for polarity in SENTIMENTS
    )
    for name, rows in (split(positive, 100, 150) | {"negative": negative}).items():
        write_csv(out / f"opinion_spam/{name}.csv", rows)
    shutil.copytree(
        source / "snli", out / "snli", dirs_exist_ok=True, copy_function=shutil.copyfile
    )
    shutil.copyfile(source / "synonyms/counterfitted_neighbors.json", out / "synonyms.json")


def tagging(source: Path, out: Path) -> None:
    sentences = read_blocks(*sorted(source.glob("ud_ewt/*.conllu")))
    genres = {
        genre: [x for x in sentences if any(y.startswith(f"# sent_id = {genre}") for y in x)]
        for genre in UD_GENRES
    }
    known = split(genres.pop("weblog") + genres.pop("newsgroup"), 100, 150)
    for name, blocks in (known | genres).items():
        write_blocks(out / f"ud_ewt/{name}.conllu", blocks)

    def shared_types(path: Path) -> list[list[str]]:
        return [
            [
                f"{word} {tag[:2] + ENTITY_TYPES[tag[2:]] if tag[2:] in ENTITY_TYPES else 'O'}"
                for word, tag in map(str.split, block)
            ]
            for block in read_blocks(path)
            if not block[0].startswith("-DOCSTART-")
        ]

    for name, blocks in split(
        shared_types(source / "wikigold/wikigold.conll.txt"), 150, 250
    ).items():
        write_blocks(out / f"wikigold/{name}.conll", blocks)
    write_blocks(out / "wnut17/test.conll", shared_types(source / "wnut17/emerging.test.annotated"))


def write_samples(corpora: Path, out: Path) -> None:
    classification(corpora / "classify", out)
    tagging(corpora / "tagging", out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="folder of corpora; see docs/development.md")
    parser.add_argument("out", type=Path)
    write_samples(*vars(parser.parse_args()).values())
