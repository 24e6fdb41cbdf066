"""Pictures of a fitted model. Each function draws on `ax`, or on a new figure, and returns it."""

from ibfcc.plot.clusters import classes, overlap, top_features
from ibfcc.plot.fit import convergence, membership_spread
from ibfcc.plot.matrix import coclusters
from ibfcc.plot.selection import selection

__all__ = [
    "classes",
    "coclusters",
    "convergence",
    "membership_spread",
    "overlap",
    "selection",
    "top_features",
]
