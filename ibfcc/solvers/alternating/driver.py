"""The one loop that runs all five algorithms."""

from ibfcc.solvers.alternating.algorithm import Algorithm
from ibfcc.solvers.alternating.start import choose_start
from ibfcc.solvers.contract import Job, Solution


def solve(algorithm: Algorithm, job: Job, **temperatures: float | None) -> Solution:
    """Iterate at fixed temperatures until no membership moves by more than `job.tol`."""
    given = {name: float(value) for name, value in temperatures.items() if value is not None}
    start = choose_start(algorithm, job, len(given) < len(temperatures))
    algorithm.temperatures = start.temperatures | given
    algorithm.begin(start.memberships)
    history: list[float] = []
    converged = stopped = False
    while not (converged or stopped) and len(history) < job.max_iter:
        regulariser = algorithm.update_clusters()
        energy, change = algorithm.update_rows()
        history.append(regulariser + energy)
        converged = change <= job.tol
        stopped = job.report(job.max_iter, history[-1])
    return Solution(algorithm.model(), history, converged)
