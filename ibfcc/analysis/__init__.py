"""Analyses that fit several estimators and weigh the results."""
