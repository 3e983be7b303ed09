import inspect

import pytest

import numerics as nm
from asymptotics.cli.fit import fit
from tests.numerics.fitting.synthetic import SAMPLES, TRUTH, additive, ensemble_runs, make_runs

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
    ranked = [
        score["law"]
        for score in tauberian("fit", table, "--draws", 0, "--starts", 3, "--compare", "--json").json["comparison"]
    ]
    assert ranked[2:] == ["tied", "chinchilla", "ensemble", "muennighoff"]


def test_a_budget_a_prediction_in_flops_and_the_table(tauberian, tmp_path):
    options = ("--law", "chinchilla", "--compute", "1e21,1e22", "--at", "params=1B,flops=6e19", *QUICK)
    report = tauberian("fit", SAMPLES / "one_pass.csv", *options, "--latex", tmp_path / "law.tex", "--json").json
    spent = [6 * best["params"]["value"] * best["tokens"]["value"] for best in report["compute_optimal"]]
    assert spent == pytest.approx([1e21, 1e22])
    assert report["predictions"][0]["setting"]["step"] == pytest.approx(1e10)
    assert (tmp_path / "law.tex").read_text() == report["latex_table"]
    assert "Best use of 1e+21 FLOPs" in tauberian("fit", SAMPLES / "one_pass.csv", *options).out


def test_messages_name_flags(tauberian, tmp_path):
    (tmp_path / "log.csv").write_text("time,val_loss\n1,2\n")
    assert "--column step=NAME" in tauberian("fit", tmp_path / "log.csv").err
    assert "fit them apart with --where" in tauberian("fit", SAMPLES / "lr_sweep.csv", *QUICK).out


def test_no_output_is_replaced_if_another_fails(tauberian, tmp_path, monkeypatch):
    (tmp_path / "fit.svg").write_text("earlier")
    monkeypatch.setattr("pathlib.Path.write_text", lambda *_, **__: open(tmp_path))  # noqa: SIM115
    outputs = ("--plot", tmp_path / "fit.svg", "--latex", tmp_path / "law.tex")
    assert tauberian("fit", SAMPLES / "log.jsonl", *QUICK, *outputs).status == 2
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("fit.svg", "earlier")]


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
