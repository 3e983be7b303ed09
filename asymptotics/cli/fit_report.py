"""What `tauberian fit` says, as data and as text."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from asymptotics.cli.output import print_remarks, print_table, say

if TYPE_CHECKING:
    from numerics.fitting.comparison import Score
    from numerics.fitting.result import Fit
    from numerics.results.estimates import Estimate

Setting = Mapping[str, str]


def _flagged(message: str) -> str:
    """A message of the library, with flags in place of the arguments that it names.

    >>> _flagged("raise `min_step`, or give columns={'step': NAME}")
    'raise --min-step, or give --column step=NAME'
    """
    message = re.sub(r"columns=\{'(\w+)': NAME\}", r"--column \1=NAME", message).replace("`columns`", "--column")
    return re.sub(r"`(\w+)`", lambda name: "--" + name[1].replace("_", "-"), message)


@contextmanager
def in_flags() -> Iterator[None]:
    try:
        yield
    except (ValueError, ArithmeticError) as error:
        error.args = (_flagged(str(error)),)
        raise


def _interval(found: "Estimate") -> dict[str, float]:
    return {"value": found.value, "low": found.low, "high": found.high}


def _prediction(fit: "Fit", setting: Setting) -> tuple[dict[str, Any], Sequence[str]]:
    predicted = fit.predict(**setting)
    return {"setting": fit.setting(**setting), **_interval(predicted)}, predicted.warnings


def _advice(fit: "Fit", setting: Setting) -> tuple[dict[str, Any], Sequence[str]]:
    stop, doubling = fit.best_stop(**setting), fit.ensemble_or_width(**setting)
    entry = {
        "setting": stop.setting,
        "best_step": _interval(stop.step),
        "best_epochs": _interval(stop.epochs),
        "best_loss": _interval(stop.loss),
        "choice": doubling.choice,
        "gain": _interval(doubling.gain),
    }
    return entry, [*stop.warnings, *doubling.warnings]


def _allocation(fit: "Fit", flops: float, setting: Setting) -> tuple[dict[str, Any], Sequence[str]]:
    from numerics.fitting.budget import QUANTITIES

    best = fit.compute_optimal(flops, **{name: value for name, value in setting.items() if name != "params"})
    found = {name: _interval(getattr(best, name)) for name in QUANTITIES}
    return {"flops": best.flops, "setting": best.setting, **found}, best.warnings


def payload(
    fit: "Fit", settings: Sequence[Setting], budgets: Sequence[float], scores: "Sequence[Score] | None"
) -> dict[str, Any]:
    """A setting with a duration (or an x) gets a prediction. One without gets the best stop, advice and budgets."""
    from numerics.fitting.refits import DURATIONS

    has_curves = "step" in fit.varied
    timed = [setting for setting in settings if setting.keys() & DURATIONS or not has_curves]
    open_ended = [setting for setting in settings if setting not in timed]
    answers = {
        "advice": [_advice(fit, each) for each in (open_ended if settings or budgets or not has_curves else [{}])],
        "predictions": [_prediction(fit, setting) for setting in timed],
        "compute_optimal": [_allocation(fit, flops, setting) for setting in open_ended or [{}] for flops in budgets],
    }
    warnings = [*fit.warnings, *(line for kind in answers.values() for _, lines in kind for line in lines)]
    ranked = [asdict(score) | {"skipped": score.skipped and _flagged(score.skipped)} for score in scores or ()]
    return {
        **{key: getattr(fit, key) for key in ("law", "points", "runs", "r2", "level", "unit", "overfitting")},
        "parameters": {name: {**asdict(p), "identified": p.identified} for name, p in fit.parameters.items()},
        "latex": fit.latex(),
        "latex_table": fit.latex_table(),
        **{key: [entry for entry, _ in kind] for key, kind in answers.items()},
        "comparison": ranked or None,
        "notes": [_flagged(note) for note in fit.notes],
        "warnings": [_flagged(warning) for warning in dict.fromkeys(warnings)],
    }


def _is_known(found: Mapping[str, float]) -> bool:
    return not math.isnan(found["value"])


def _print_answers(report: Mapping[str, Any]) -> None:
    from numerics.fitting.sheets import interval_text, setting_text

    def shown(found: Mapping[str, float]) -> str:
        return f"{found['value']:.4g} {interval_text(found['low'], found['high'])}".strip()

    for entry in report["predictions"]:
        say(f"\nAt {setting_text(entry['setting'])}: {shown(entry)}")
    for entry in report["advice"]:
        say(f"\nAt {setting_text(entry['setting'])}:")
        say(f"  best stop ({report['unit']}): {shown(entry['best_step'])}, loss {shown(entry['best_loss'])}")
        if math.isfinite(entry["best_epochs"]["value"]) and report["unit"] != "epoch":
            say(f"  best stop (epochs): {shown(entry['best_epochs'])}")
        gain = f"; loss at 2N − loss at 2E = {shown(entry['gain'])}" if _is_known(entry["gain"]) else ""
        say(f"  ensemble or width: {entry['choice']}{gain}")
    for entry in report["compute_optimal"]:
        undetermined = "" if _is_known(entry["loss"]) else " undetermined"
        say(f"\nBest use of {entry['flops']:.4g} FLOPs at {setting_text(entry['setting'])}:{undetermined}")
        for name in ("params", "tokens", "step", "epochs", "loss"):
            if _is_known(entry[name]) and (name != "step" or report["unit"] == "step"):
                say(f"  {name}: {shown(entry[name])}")


def print_report(report: Mapping[str, Any]) -> None:
    from numerics.fitting.sheets import fit_title, number_text, parameter_row

    print_table(
        ["parameter", "value", f"{100 * report['level']:g}% interval", ""],
        [parameter_row(name, p["value"], p["low"], p["high"], p["flag"]) for name, p in report["parameters"].items()],
        fit_title(report["law"], report["points"], report["runs"], report["r2"]) + "\n",
    )
    say(f"\n{report['latex']}")
    _print_answers(report)
    if report["comparison"]:
        print_table(
            ["law", "mean |log error|", "standard error", "R²", ""],
            [
                [score["law"], *(number_text(score[key]) for key in ("error", "stderr", "r2")), score["skipped"] or ""]
                for score in report["comparison"]
            ],
            "\nOn held-out runs, best first:\n",
        )
    print()
    print_remarks(report["notes"], report["warnings"])
