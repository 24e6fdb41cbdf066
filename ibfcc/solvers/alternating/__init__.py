"""The paper's Algorithm 1 and its rivals, which update the clusters and all the rows in turn."""
