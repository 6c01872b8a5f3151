"""Finds the commands, and turns errors into messages and exit statuses."""

import os
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import import_module, metadata
from itertools import pairwise
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from collector.cli import commands
from collector.cli.option_groups import with_option_groups
from collector.cli.terminal import WANTS_JSON, print_json, printable
from collector.model.errors import LineageError, UsageError
from collector.process import prepare_process

# The headings of `--help`, with their commands.
_TASKS = {
    "Get started": ("demo", "init", "check"),
    "Collect": ("sync", "import", "run", "status", "syncs", "problems"),
    "Explore": ("search", "show", "upstream", "downstream", "why", "insights"),
    "Check a change": ("impact", "diff", "parse"),
    "Investigate": ("root-cause", "usage", "unused", "trace", "tagged"),
    "Correct and label": ("edge", "tag", "forget"),
    "Share": ("serve", "token", "mcp", "export", "forward"),
}
# These only read the store, and write no log.
SILENT_COMMANDS = (
    *("search", "show", "upstream", "downstream", "why", "impact"),
    *("root-cause", "usage", "unused", "trace", "tagged", "tag"),
)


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
            for each in found.registered_commands:
                each.callback = each.callback and with_option_groups(each.callback)
            holder.add_typer(found, name=cmd_name)
        else:
            summary = (found.__doc__ or "").partition("\n")[0]
            holder.command(cmd_name, short_help=summary)(with_option_groups(found))
        return typer.main.get_group(holder).commands[cmd_name]

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        left = self.list_commands(ctx)
        width = max(map(len, left))
        for heading, names in (*_TASKS.items(), ("Other", tuple(left))):
            own = [name for name in names if name in left]
            left = [name for name in left if name not in own]
            if own:
                with formatter.section(heading):
                    formatter.write_dl([(n.ljust(width), self._summary(ctx, n)) for n in own])

    def _summary(self, ctx: Any, name: str) -> str:
        return str(self.get_command(ctx, name).get_short_help_str(limit=200))

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta[WANTS_JSON] = "--format=json" in args or ("--format", "json") in pairwise(args)
        with _errors_reported(ctx):
            option = args[0].partition("=")[0] if args else None
            if option in ("--store", "--config", "--format") and not ctx.resilient_parsing:
                ctx.fail(f"{option} goes after the command's name.")
            return super().parse_args(ctx, args)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        names = self.list_commands(ctx)
        is_unknown = args[0] not in names and not ctx.resilient_parsing
        if is_unknown and (close := get_close_matches(args[0], names, n=1)):
            ctx.fail(f"No such command {args[0]!r}. Did you mean {close[0]!r}?")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with _errors_reported(ctx):
            return super().invoke(ctx)


@contextmanager
def _errors_reported(ctx: typer.Context) -> Iterator[None]:
    try:
        yield
    except (typer.Exit, typer.Abort):
        raise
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
    except Exception:
        _print_problem(ctx, LineageError("the command failed; standard error has the cause"))
        raise


def _print_problem(ctx: typer.Context, error: LineageError) -> None:
    """A program that asked for JSON gets JSON, also when the command fails, and only once."""
    if ctx.meta.pop(WANTS_JSON, False):
        from collector.api.problem_objects import problem_of

        print_json(problem_of(error))


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        print(metadata.version("lineage-collector"))
        raise typer.Exit


@app.callback()
def _start(
    ctx: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Collect table and column lineage from data warehouses, and ask about it."""
    if ctx.invoked_subcommand not in SILENT_COMMANDS:
        prepare_process()
