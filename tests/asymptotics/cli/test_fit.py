import inspect

import pytest

import numerics as nm
from asymptotics.cli.fit import fit
from tests.numerics.fitting.synthetic import TRUTH, additive, ensemble_runs, make_runs

QUICK = ("--draws", 20, "--starts", 8)


@pytest.fixture
def table(tmp_path):
    make_runs().to_csv(tmp_path / "runs.csv", index=False)
    return tmp_path / "runs.csv"


def test_json_holds_the_law_the_advice_and_a_prediction(tauberian, table):
    at = ("--at", "params=1B,unique_tokens=2M", "--at", "step=1k,params=4M,unique_tokens=6M,members=2")
    report = tauberian("fit", table, *QUICK, *at, "--fix", "delta_s2=1", "--json").json
    assert (report["format"], report["law"], report["points"], report["level"]) == (1, "global", 256, 0.9)
    assert report["input"]["files"] == [str(table)]
    assert {name: found["value"] for name, found in report["parameters"].items()} == pytest.approx(TRUTH)
    assert report["parameters"]["delta_s2"] == {
        "value": 1,
        "low": None,
        "high": None,
        "flag": "fixed",
        "identified": False,
    }
    assert report["advice"][0]["choice"] == "ensemble"
    assert report["predictions"][0]["value"] == pytest.approx(additive(1e3, 4e6, 6e6, 2))
    assert "extrapolation: params" in report["warnings"][0]


def test_text_flags_and_folds(tauberian, tmp_path):
    files = []
    for size, runs in make_runs(N=(1e6, 1e8), P=[2e6], E=[1]).groupby("params"):
        files.append(tmp_path / f"{size}.csv")
        runs[["step", "val_loss"]].to_csv(files[-1], index=False)
    out = tauberian("fit", *files, "--params", "1M,100M", *QUICK).out
    assert "not identified" in next(line for line in out.splitlines() if "delta_N" in line)
    assert "unique_tokens is not given, so the term of c3 is folded into sigma2" in out
    assert "ensemble or width: undecided" in out


def test_compare_ranks_every_law(tauberian, table):
    ranked = [score["law"] for score in tauberian("fit", table, *QUICK, "--compare", "--json").json["comparison"]]
    assert ranked[2:] == ["tied", "ensemble"]


def test_power_takes_two_columns(tauberian, tmp_path):
    (tmp_path / "stops.csv").write_text("kind,P,stop\na,1M,10\na,4M,20\na,9M,30\nb,9M,7\na,16M,40\na,25M,50\n")
    options = ("--law", "power", "--x", "P", "--y", "stop", "--where", "kind=a", "--at", "x=100M")
    report = tauberian("fit", tmp_path / "stops.csv", *options, "--plot", tmp_path / "fit.svg", "--json").json
    assert (report["parameters"]["exponent"]["value"], report["predictions"][0]["value"]) == pytest.approx((0.5, 100))


def test_the_ensemble_law_is_plotted(tauberian, tmp_path):
    ensemble_runs().to_csv(tmp_path / "runs.csv")
    done = tauberian("fit", tmp_path / "runs.csv", "--law", "ensemble", *QUICK, "--plot", tmp_path / "fit.png")
    assert "beta[init+shuffle]" in done.out
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "options",
    [
        ("--fix", "c1"),
        ("--plot", "fit.doc"),
        ("--fix", "c1=1,c1=2"),
        ("--law", "cubic"),
        ("--at", "depth=3"),
        ("--law", "power", "--compare"),
        ("missing.csv",),
    ],
)
def test_bad_input_is_one_line_and_status_2(tauberian, table, options):
    done = tauberian("fit", table, *QUICK, *options)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1)


def test_the_command_has_the_librarys_defaults():
    ours, theirs = inspect.signature(fit).parameters, inspect.signature(nm.fit).parameters
    for name in ("law", "draws", "level", "huber", "starts", "seed"):
        assert ours[name].default == theirs[name].default
