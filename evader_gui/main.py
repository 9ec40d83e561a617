"""The `evader` command."""

import multiprocessing


def main() -> None:
    multiprocessing.freeze_support()
    # Every worker process imports this module again, and needs none of the command line.
    from workers.cli.app import run_command_line

    run_command_line()
