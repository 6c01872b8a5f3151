"""Finds the commands, and turns errors into messages and exit statuses."""

import os
import pkgutil
import sys
from difflib import get_close_matches
from importlib import import_module, metadata
from itertools import pairwise
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from collector.cli import commands
from collector.cli.terminal import print_json, printable
from collector.model.errors import LineageError, UsageError
from collector.process import prepare_process

_WANTS_JSON = "wants_json"


class _Commands(TyperGroup):
    """Loads only the command that runs, so that none pays for another's imports."""

    def list_commands(self, ctx: Any) -> list[str]:
        return sorted(m.name.replace("_", "-") for m in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in self.list_commands(ctx):
            return None
        found = import_module(f"{commands.__name__}.{cmd_name.replace('-', '_')}").command
        holder = typer.Typer(add_completion=False, rich_markup_mode=None)
        if isinstance(found, typer.Typer):
            holder.add_typer(found, name=cmd_name)
        else:
            summary = (found.__doc__ or "").partition("\n")[0]
            holder.command(cmd_name, short_help=summary)(found)
        return typer.main.get_group(holder).commands[cmd_name]

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args and (option := args[0].partition("=")[0]) in ("--store", "--config", "--format"):
            ctx.fail(f"{option} goes after the command's name.")
        # An export's JSON is a stream, of which part may be printed before an error.
        ctx.meta[_WANTS_JSON] = args[:1] != ["export"] and (
            "--format=json" in args or ("--format", "json") in pairwise(args)
        )
        return super().parse_args(ctx, args)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        names = self.list_commands(ctx)
        if args[0] not in names and (close := get_close_matches(args[0], names, n=1)):
            ctx.fail(f"No such command {args[0]!r}. Did you mean {close[0]!r}?")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except typer.TyperException as error:
            _print_problem(ctx, UsageError(error.format_message()))
            raise
        except LineageError as error:
            _print_problem(ctx, error)
            print(f"error: {printable(str(error), keep_lines=True)}", file=sys.stderr)
            raise typer.Exit(error.exit_status) from None
        except BrokenPipeError:
            # The reader (`| head`) has what it wanted; keep the exit flush from failing too.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(0) from None


def _print_problem(ctx: typer.Context, error: LineageError) -> None:
    """A program that asked for JSON gets JSON, also when the command fails."""
    if ctx.meta.get(_WANTS_JSON):
        from collector.api.problem_objects import problem_of

        print_json(problem_of(error))


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        print(metadata.version("lineage-collector"))
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Collect table and column lineage from data warehouses, and ask about it."""
    prepare_process()
