"""The `tauberian` command: its subcommands and its exit status."""

import gc
import io
import os
import signal
import sys
from collections.abc import Callable

import typer

from asymptotics.cli import balance, derive, expand, fit, plan, simulate, solve, tune, verify
from asymptotics.cli.output import say

app = typer.Typer(
    help="Derive and check the asymptotics of multi-epoch SGD in the power-law random feature model.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"max_content_width": 120},
)
# Each summary fits on one line of --help in a terminal of 80 columns.
SUMMARIES: dict[Callable[..., None], str] = {
    verify.verify: "Derive each claim, measure it, and judge it.",
    derive.derive: "Derive the asymptotic laws of a process.",
    expand.expand: "Expand a formula at a large or small variable.",
    balance.balance: "Minimise a sum of power laws.",
    solve.solve: "Predict loss curves from the mean-field theory.",
    simulate.simulate: "Measure loss curves by training on random draws.",
    plan.plan: "Spend a compute budget on width, members and steps.",
    tune.tune: "Choose SGD's rate, batch and weight decay.",
    fit.fit: "Fit a scaling law to training logs.",
}
for command, summary in SUMMARIES.items():
    # A formula may start with a minus sign, which is not a flag.
    app.command(short_help=summary, context_settings={"ignore_unknown_options": command is expand.expand})(command)


def main() -> None:
    """Exit with 2 on bad input and 1 on a failed computation, in one line and with no traceback.

    Ctrl-C exits with 130 and SIGTERM with 143, once workers are ended and drafts removed.
    """
    # sympy makes millions of small objects, and most of them twice. These two spare a quarter of its time.
    gc.set_threshold(100_000)
    os.environ.setdefault("SYMPY_CACHE_SIZE", "20000")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a pipe on Windows has a code page, which lacks Greek
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    on_terminate = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        app()
    except (ValueError, OSError, ArithmeticError, MemoryError) as error:
        say(f"error: {str(error) or type(error).__name__}", sys.stderr)
        sys.exit(1 if isinstance(error, ArithmeticError | MemoryError) else 2)
    finally:
        signal.signal(signal.SIGTERM, on_terminate)
