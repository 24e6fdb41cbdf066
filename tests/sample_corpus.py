"""For tests of files: a corpus of unequal groups, each with a marker term, and the command."""

import csv

import numpy as np

from ibfcc.cli import main

SIZES = {"heart": 50, "lung": 25, "skin": 12}


def documents(seed=0):
    """Rows of id, class and text. A group's name is its commonest term."""
    rng = np.random.default_rng(seed)
    rows = []
    for group, size in SIZES.items():
        for _ in range(size):
            own = [f"{group[0]}term{n}" for n in rng.integers(30, size=12)]
            common = [f"common{n}" for n in rng.integers(20, size=5)]
            rows.append([f"{len(rows):03}", group, " ".join([group] * 4 + own + common)])
    return rows


def save_csv(path, rows, header=("id", "class", "text")):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def load_csv(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def run(command):
    try:
        return main(command.split())
    except SystemExit as stop:
        return stop.code


def numbers(rows):
    return np.array([[float(row[f"cluster_{c}"]) for c in range(3)] for row in rows])
