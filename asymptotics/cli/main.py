"""The `tauberian` command: its subcommands and its exit status."""

import gc
import os
import sys

import typer

from asymptotics.cli import balance, derive, expand, fit, plan, simulate, solve, verify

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
for command in (balance.balance, solve.solve, simulate.simulate, plan.plan, fit.fit):
    app.command()(command)


def main() -> None:
    """Exit with 2 on bad input and 1 on a failed computation, in one line and with no traceback."""
    # sympy makes millions of small objects, and most of them twice. These two spare a quarter of its time.
    gc.set_threshold(100_000)
    os.environ.setdefault("SYMPY_CACHE_SIZE", "20000")
    try:
        app()
    except (ValueError, OSError, ArithmeticError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, ArithmeticError) else 2)
