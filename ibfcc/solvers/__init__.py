"""Solvers: initialisation, schedules, convergence and defuzzification, in pure Python."""
