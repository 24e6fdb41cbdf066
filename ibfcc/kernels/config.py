"""What this installation runs on."""

from importlib.metadata import version

from ibfcc.kernels import _parallel
from ibfcc.kernels.threads import thread_count


def show_config() -> None:
    """Print the version, the vector instructions in use, OpenMP and the default thread count."""
    print(f"ibfcc:    {version('ibfcc')}")
    print(f"variant:  {_parallel.variant()}")
    print(f"variants: {', '.join(_parallel.VARIANTS)}")
    print(f"OpenMP:   yes ({_parallel.OPENMP_VERSION})")
    print(f"threads:  {thread_count(None)}")
