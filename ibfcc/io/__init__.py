"""Reading users' files, writing results, and saved models."""

from ibfcc.io.checkpoint import Checkpoint
from ibfcc.io.dataset import Dataset, Recipe
from ibfcc.io.guidance import read_guidance
from ibfcc.io.model_file import load, load_with_recipe, save
from ibfcc.io.options import ReadOptions
from ibfcc.io.reading import read
from ibfcc.io.results import write_features, write_memberships, write_predictions
from ibfcc.io.sharded import ShardedData
from ibfcc.io.shards import Shards

__all__ = [
    "Checkpoint",
    "Dataset",
    "ReadOptions",
    "Recipe",
    "ShardedData",
    "Shards",
    "load",
    "load_with_recipe",
    "read",
    "read_guidance",
    "save",
    "write_features",
    "write_memberships",
    "write_predictions",
]
