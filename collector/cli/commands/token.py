from typing import Annotated

import typer

from collector.cli.options import Common
from collector.cli.terminal import print_json, print_table, say
from collector.graph.permissions.access import Role

command = typer.Typer(help="Create, list and revoke API tokens.", no_args_is_help=True)


@command.command()
def create(
    common: Common,
    role: Annotated[
        Role, typer.Option(help="A member reads, a manager also writes, an admin also operates.")
    ] = Role.MEMBER,
    name: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Shown in the record of changes.")
    ] = None,
    pattern: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB", help="See only such names, as in SHOP.MART.*. May repeat."),
    ] = None,
) -> None:
    """Print a new token. It is not shown again, and from now on the API demands one."""
    from collector.graph.permissions.tokens import create_token

    with common.transaction(changing=True, create=True) as tx:
        made = create_token(tx, role, name, pattern or ())
    if common.wants_json:
        print_json(made)
    else:
        say(made["token"])


@command.command("list")
def list_(common: Common) -> None:
    """List tokens, revoked ones too."""
    from collector.graph.permissions.tokens import list_tokens

    with common.transaction() as tx:
        tokens = list_tokens(tx)
    if common.wants_json:
        print_json({"tokens": tokens})
        return
    print_table(
        ("ID", "NAME", "ROLE", "SEES", "CREATED", "REVOKED"),
        (
            (t["id"], t["name"], t["role"], sees, t["created_at"], t["revoked_at"])
            for t in tokens
            for sees in [" ".join(t["patterns"]) or "everything"]
        ),
    )


@command.command()
def revoke(
    common: Common,
    token_id: Annotated[int, typer.Argument(metavar="ID", help="As `token list` shows it.")],
) -> None:
    """Revoke a token, with effect from its next request."""
    from collector.graph.permissions.tokens import revoke_token

    with common.transaction(changing=True) as tx:
        token = revoke_token(tx, token_id)
    if common.wants_json:
        print_json(token)
    else:
        say(f"Revoked token {token['id']} ({token['name']})")
