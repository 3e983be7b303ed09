"""The `tauberian` command: its subcommands and its exit status."""

import gc
import io
import os
import signal
import sys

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
app.command()(verify.verify)
app.command()(derive.derive)
# A formula may start with a minus sign, which is not a flag.
app.command(context_settings={"ignore_unknown_options": True})(expand.expand)
for command in (balance.balance, solve.solve, simulate.simulate, plan.plan, tune.tune, fit.fit):
    app.command()(command)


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
