"""Floating-point solvers, a simulator and fits for the power-law random feature model.

Read `problem` (what is asked), `solving` (the entry points) and `results`, then `dmft` (the solvers) and `simulator`
(real training, which checks them). `planning` builds on `solving`; `measured` and `fitting` start from real data.
"""

from numerics import plots, schedules
from numerics.dmft.stable_rates import max_stable_lr
from numerics.dmft.two_time.correlation import correlation
from numerics.errors import Diverged, NotConverged
from numerics.exponents import exponent
from numerics.fitting import compare_laws, fit, read_runs
from numerics.measured import estimate_exponents, read_spectrum, spectrum_from_features, spectrum_from_kernel
from numerics.planning import plan
from numerics.planning.stopping import best_stop
from numerics.problem.dynamics import ContinuumSGD, GradientFlow
from numerics.problem.model import Model
from numerics.problem.sgd import SGD
from numerics.problem.spectra import PowerLaw, Spectrum
from numerics.simulator import simulate
from numerics.solving import responses, solve

__all__ = [
    "SGD",
    "ContinuumSGD",
    "Diverged",
    "GradientFlow",
    "Model",
    "NotConverged",
    "PowerLaw",
    "Spectrum",
    "best_stop",
    "compare_laws",
    "correlation",
    "estimate_exponents",
    "exponent",
    "fit",
    "max_stable_lr",
    "plan",
    "plots",
    "read_runs",
    "read_spectrum",
    "responses",
    "schedules",
    "simulate",
    "solve",
    "spectrum_from_features",
    "spectrum_from_kernel",
]
