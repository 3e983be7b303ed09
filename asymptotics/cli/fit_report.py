"""What `tauberian fit` says, as data and as text."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from asymptotics.cli.output import print_table

if TYPE_CHECKING:
    from numerics.fitting.comparison import Score
    from numerics.fitting.result import Fit
    from numerics.results.estimates import Estimate


def _interval(found: "Estimate") -> dict[str, float]:
    return {"value": found.value, "low": found.low, "high": found.high}


def payload(fit: "Fit", settings: Sequence[Mapping[str, str]], scores: "Sequence[Score] | None") -> dict[str, Any]:
    """A setting with a step (or an x) gets a prediction; one without gets the best stop and the advice."""
    advice, predictions, warnings = [], [], list(fit.warnings)
    for setting in settings or ([{}] if fit._refits.points.varies("s") else []):
        if "step" in setting or fit.law == "power":
            predicted = fit.predict(**setting)
            predictions.append({"setting": fit._refits.named(setting), **_interval(predicted)})
            warnings += predicted.warnings
            continue
        stop, doubling = fit.best_stop(**setting), fit.ensemble_or_width(**setting)
        advice.append(
            {
                "setting": stop.setting,
                "best_step": _interval(stop.step),
                "best_loss": _interval(stop.loss),
                "choice": doubling.choice,
                "gain": _interval(doubling.gain),
            }
        )
        warnings += [*stop.warnings, *doubling.warnings]
    return {
        **{key: getattr(fit, key) for key in ("law", "points", "runs", "r2", "level", "unit")},
        "parameters": {name: {**asdict(p), "identified": p.identified} for name, p in fit.parameters.items()},
        "latex": fit.latex(),
        "advice": advice,
        "predictions": predictions,
        "comparison": None if scores is None else [asdict(score) for score in scores],
        "notes": fit.notes,
        "warnings": list(dict.fromkeys(warnings)),
    }


def _number(value: Any) -> str:
    return value if isinstance(value, str) else "" if math.isnan(value) else f"{value:.4g}"


def _range(found: Mapping[str, float]) -> str:
    return "" if math.isnan(found["low"]) else f"[{found['low']:.4g}, {found['high']:.4g}]"


def _estimate(found: Mapping[str, float]) -> str:
    return f"{found['value']:.4g} {_range(found)}".strip()


def _setting(setting: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {_number(value)}" for name, value in setting.items())


def _parameter_row(name: str, found: Mapping[str, Any]) -> list[str]:
    if found["flag"] in (None, "fixed", "folded"):
        return [name, _number(found["value"]), _range(found), found["flag"] or ""]
    return [name, f"({found['value']:.4g})", "", f"not identified: {found['flag']}"]


def print_report(report: Mapping[str, Any]) -> None:
    runs = f"{report['runs']} run{'s' * (report['runs'] > 1)}"
    r2 = "undefined" if math.isnan(report["r2"]) else f"{report['r2']:.4f}"
    print_table(
        ["parameter", "value", f"{100 * report['level']:g}% interval", ""],
        [_parameter_row(name, found) for name, found in report["parameters"].items()],
        f"The {report['law']} law on {report['points']} points of {runs}: R² = {r2}\n",
    )
    print(f"\n{report['latex']}")
    for entry in report["predictions"]:
        print(f"\nAt {_setting(entry['setting'])}: {_estimate(entry)}")
    for entry in report["advice"]:
        print(f"\nAt {_setting(entry['setting'])}:")
        print(f"  best stop ({report['unit']}): {_estimate(entry['best_step'])}, loss {_estimate(entry['best_loss'])}")
        gain = "" if math.isnan(entry["gain"]["value"]) else f"; loss at 2N − loss at 2E = {_estimate(entry['gain'])}"
        print(f"  ensemble or width: {entry['choice']}{gain}")
    if report["comparison"]:
        print_table(
            ["law", "mean |log error|", "standard error", "R²", ""],
            [
                [score["law"], *(_number(score[key]) for key in ("error", "stderr", "r2")), score["skipped"] or ""]
                for score in report["comparison"]
            ],
            "\nOn held-out runs, best first:\n",
        )
    print()
    for kind in ("note", "warning"):
        for line in report[f"{kind}s"]:
            print(f"{kind}: {line}")
