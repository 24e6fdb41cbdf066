"""Reading users' files, writing results, and saved models."""

from ibfcc.io.dataset import Dataset, Recipe
from ibfcc.io.model_file import load, load_with_recipe, save
from ibfcc.io.options import ReadOptions
from ibfcc.io.reading import read
from ibfcc.io.results import write_features, write_memberships

__all__ = [
    "Dataset",
    "ReadOptions",
    "Recipe",
    "load",
    "load_with_recipe",
    "read",
    "save",
    "write_features",
    "write_memberships",
]
