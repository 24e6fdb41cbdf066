"""Estimators: parameters, validation, fitted attributes and scikit-learn conventions."""
