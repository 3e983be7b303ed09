"""The `tauberian` command: its subcommands and its exit status."""

import sys
from importlib import import_module
from importlib.util import find_spec

import typer

COMMANDS = ("verify", "derive", "expand", "balance", "solve", "simulate", "plan", "fit")

app = typer.Typer(
    help="Derive and check the asymptotics of multi-epoch SGD in the power-law random feature model.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.callback()(lambda: None)
for name in COMMANDS:
    if find_spec(f"asymptotics.cli.{name}"):
        app.command(name)(getattr(import_module(f"asymptotics.cli.{name}"), name))


def main() -> None:
    """Exit with 2 on bad input and 1 on a failed computation, in one line and with no traceback."""
    try:
        app()
    except (ValueError, OSError, ArithmeticError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, ArithmeticError) else 2)
