"""Floating-point solvers, a simulator and fits for the power-law random feature model."""

from importlib import import_module
from typing import Any

_HOMES = {
    "ContinuumSGD": "dynamics",
    "Diverged": "errors",
    "GradientFlow": "dynamics",
    "Model": "model",
    "NotConverged": "errors",
    "PowerLaw": "spectra",
    "SGD": "dynamics",
    "Spectrum": "spectra",
    "best_stop": "stopping",
    "correlation": "dmft.two_time",
    "estimate_exponents": "measured",
    "exponent": "exponents",
    "fit": "fitting",
    "compare_laws": "fitting",
    "max_stable_lr": "dmft.stability",
    "plan": "planning",
    "read_runs": "fitting",
    "read_spectrum": "measured",
    "responses": "solving",
    "simulate": "simulator",
    "solve": "solving",
    "spectrum_from_features": "measured",
    "spectrum_from_kernel": "measured",
}
__all__ = [*_HOMES, "plots", "schedules"]


def __getattr__(name: str) -> Any:
    if name in ("plots", "schedules"):
        return import_module(f"numerics.{name}")
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"numerics.{_HOMES[name]}"), name)
