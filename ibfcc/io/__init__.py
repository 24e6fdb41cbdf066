"""Reading users' files, writing results, and saved models."""

from ibfcc.io.checkpoint import Checkpoint
from ibfcc.io.dataset import Dataset, Recipe
from ibfcc.io.model_file import load, load_with_recipe, save
from ibfcc.io.options import ReadOptions
from ibfcc.io.reading import read
from ibfcc.io.results import write_features, write_memberships
from ibfcc.io.shards import Shards

__all__ = [
    "Checkpoint",
    "Dataset",
    "ReadOptions",
    "Recipe",
    "Shards",
    "load",
    "load_with_recipe",
    "read",
    "save",
    "write_features",
    "write_memberships",
]
