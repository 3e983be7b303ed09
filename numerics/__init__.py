"""Floating-point solvers, a simulator and fits for the power-law random feature model.

Read `problem` (what is asked), `solving` (the entry points) and `results`, then `dmft` (the solvers) and `simulator`
(real training, which checks them). `planning` builds on `solving`; `measured` and `fitting` start from real data.
"""

from numerics import plots, schedules
from numerics.dmft.stable_rates import max_stable_lr
from numerics.dmft.two_time.correlation import TwoTime, correlation
from numerics.errors import Diverged, NotConverged
from numerics.exponents import LimitingSlope, exponent
from numerics.fitting import compare_laws, fit, read_runs
from numerics.fitting.budget import Allocation
from numerics.fitting.comparison import Ranking, Score
from numerics.fitting.prediction import Advice, FittedStop
from numerics.fitting.result import Fit
from numerics.fitting.search.identification import Parameter
from numerics.measured import estimate_exponents, read_spectrum, spectrum_from_features, spectrum_from_kernel
from numerics.measured.building import MeasuredSpectrum, RecoveredSpectrum
from numerics.measured.power_laws import Exponents
from numerics.planning import Plan, Point, Stop, Tuning, effective_data, plan, tune
from numerics.planning.stopping import best_stop
from numerics.problem.doubts import SpectrumWarning
from numerics.problem.dynamics import ContinuumSGD, GradientFlow
from numerics.problem.functions import FunctionSpectrum
from numerics.problem.linear import LinearDynamics
from numerics.problem.model import Model
from numerics.problem.sgd import SGD
from numerics.problem.spectra import PowerLaw, Spectrum
from numerics.results.curve import Curve, Losses
from numerics.results.estimates import Estimate
from numerics.results.responses import Responses
from numerics.simulator import simulate
from numerics.simulator.runs import AveragedSamples, Means, PairSamples, Runs, StandardErrors
from numerics.solving import responses, solve

__all__ = [
    "SGD",
    "Advice",
    "Allocation",
    "AveragedSamples",
    "ContinuumSGD",
    "Curve",
    "Diverged",
    "Estimate",
    "Exponents",
    "Fit",
    "FittedStop",
    "FunctionSpectrum",
    "GradientFlow",
    "LimitingSlope",
    "LinearDynamics",
    "Losses",
    "Means",
    "MeasuredSpectrum",
    "Model",
    "NotConverged",
    "PairSamples",
    "Parameter",
    "Plan",
    "Point",
    "PowerLaw",
    "Ranking",
    "RecoveredSpectrum",
    "Responses",
    "Runs",
    "Score",
    "Spectrum",
    "SpectrumWarning",
    "StandardErrors",
    "Stop",
    "Tuning",
    "TwoTime",
    "best_stop",
    "compare_laws",
    "correlation",
    "effective_data",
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
    "tune",
]
