"""Floating-point solvers, a simulator and fits for the power-law random feature model."""

from numerics import plots, schedules
from numerics.dmft.stability import max_stable_lr
from numerics.dmft.two_time import correlation
from numerics.dynamics import SGD, ContinuumSGD, GradientFlow
from numerics.errors import Diverged, NotConverged
from numerics.exponents import exponent
from numerics.fitting import compare_laws, fit, read_runs
from numerics.measured import estimate_exponents, read_spectrum, spectrum_from_features, spectrum_from_kernel
from numerics.model import Model
from numerics.planning import plan
from numerics.simulator import simulate
from numerics.solving import responses, solve
from numerics.spectra import PowerLaw, Spectrum
from numerics.stopping import best_stop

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
