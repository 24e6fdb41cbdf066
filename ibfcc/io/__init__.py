"""Reading users' files, writing results, and saved models."""

from ibfcc.io.dataset import Dataset, Recipe
from ibfcc.io.options import ReadOptions
from ibfcc.io.reading import read
from ibfcc.io.results import write_features, write_memberships

__all__ = ["Dataset", "ReadOptions", "Recipe", "read", "write_features", "write_memberships"]
