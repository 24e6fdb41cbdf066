"""From texts to a data set."""

import re
import string
import unicodedata
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

from ibfcc.io.dataset import Dataset, Recipe
from ibfcc.io.options import ReadOptions
from ibfcc.io.progress import shown
from ibfcc.io.source import check_size, open_text, read_lines, suffix_of
from ibfcc.io.wording import listing

# A term is two or more letters or digits, as in scikit-learn, but vowel marks don't break a word
# (Hindi, Arabic, Hebrew), and each character of Chinese or Japanese, which have no spaces, is one.
_UNSPACED = "\u3041-\u30fa\u3400-\u9fff"
_LETTER = f"[^\\W{_UNSPACED}]"
_MARK = "[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0eff]"
_TERM = re.compile(f"{_LETTER}(?:{_LETTER}+|{_MARK})+|[{_UNSPACED}]")
# ASCII text is cut at all else but these, which is faster. They then go as stop words do.
_ASCII_LETTERS = string.ascii_lowercase + string.digits + "_"
_SPACED_OUT = "".join(c if c in _ASCII_LETTERS else " " for c in map(chr, range(128)))

_SMALL_CORPUS = 50  # below this many documents, terms that occur once are kept


def vectorise(texts: list[str], options: ReadOptions, recipe: Recipe | None) -> Dataset:
    """Count the terms of each text, with a new vocabulary or a recipe's."""
    each = shown(texts, "Reading", "documents") if options.progress else texts
    normal = (unicodedata.normalize("NFC", text) for text in each)
    if recipe:
        if recipe.kind != "text":
            raise ValueError(f"this file holds text, but the model was fitted on {recipe.kind}")
        X = _vectoriser(recipe, vocabulary=recipe.feature_names).transform(normal)
        return Dataset(X, recipe, texts=texts)

    recipe = Recipe("text", stop_words=_stop_words(options), ngrams=options.ngrams)
    min_df = options.min_df
    if min_df is None:
        min_df = 1 if len(texts) < _SMALL_CORPUS else 2
    vectoriser = _vectoriser(
        recipe, min_df=min_df, max_df=options.max_df, max_features=options.max_features
    )
    try:
        X = vectoriser.fit_transform(normal)
    except ValueError as error:
        raise ValueError(
            f"no terms are left to cluster on; see --stop-words, --min-df and --max-df ({error})"
        ) from None
    recipe.feature_names = vectoriser.get_feature_names_out().tolist()
    recipe.n_features = X.shape[1]
    note = (
        f"Terms: --stop-words {Path(options.stop_words or 'none').name} --min-df {min_df} "
        f"--max-df {options.max_df} --ngrams {options.ngrams}"
    )
    return Dataset(X, recipe, texts=texts, notes=[note])


def _vectoriser(recipe: Recipe, **limits: Any) -> CountVectorizer:
    return CountVectorizer(
        tokenizer=_words,
        token_pattern=None,
        stop_words=[*recipe.stop_words, *_ASCII_LETTERS],
        ngram_range=(1, recipe.ngrams),
        dtype=np.int32,
        **limits,
    )


def _words(text: str) -> list[str]:
    return text.translate(_SPACED_OUT).split() if text.isascii() else _TERM.findall(text)


def _stop_words(options: ReadOptions) -> list[str]:
    if options.stop_words is None or options.stop_words == "none":
        return []
    if options.stop_words == "english":
        return sorted(ENGLISH_STOP_WORDS)
    if not Path(options.stop_words).exists():
        raise ValueError(f"--stop-words is english, none or a file, not '{options.stop_words}'")
    words = unicodedata.normalize("NFC", " ".join(read_lines(options.stop_words, options)))
    return sorted(set(_TERM.findall(words.lower())))


def read_folder(folder: Path, options: ReadOptions, recipe: Recipe | None) -> Dataset:
    """One document a file. Its path is its id, and its subfolder is its class."""
    found = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    visible = sorted(path for path in found if not any(part[0] == "." for part in path.parts))
    files = [path for path in visible if suffix_of(path) in (".txt", ".text", ".md", ".rst", "")]
    if not files:
        raise ValueError("the folder holds no text files (.txt, .text, .md, .rst or no suffix)")
    texts, size = [], 0
    for path in files:
        with open_text(folder / path, options) as text:
            texts.append(text.read())
        size += len(texts[-1])
        check_size(size, options)
    data = vectorise(texts, options, recipe)
    data.ids = [path.as_posix() for path in files]
    labels = [path.parts[0] if len(path.parts) > 1 else "" for path in files]
    if len(set(labels)) > 1:
        data.labels = labels
        data.notes.append("Classes: the subfolders")
    if others := sorted(set(visible) - set(files)):
        data.notes.append(f"Left out, not text files: {listing(others)}")
    return data
