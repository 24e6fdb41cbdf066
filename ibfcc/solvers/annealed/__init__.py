"""The default method, one module for each stage. `fit` puts them in order."""
