"""A fitted model as one HTML page that needs nothing else."""

from ibfcc.report.page import write_report

__all__ = ["write_report"]
