"""The `lineage` command."""

import gc


def main() -> None:
    # Imported late, because worker processes load this module again and need none of it.
    from collector.process import prepare_silent_process

    prepare_silent_process()
    from collector.cli.app import app

    try:
        app(prog_name="lineage")
    finally:
        # Otherwise Python looks over every imported module for cycles on its way out.
        gc.freeze()
