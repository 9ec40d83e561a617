"""The `evader` command."""

import multiprocessing


def main() -> None:
    multiprocessing.freeze_support()
    # Every worker process imports this module again, and needs none of the command line.
    from evader_gui.commands import add_window_commands
    from workers.cli.app import app, run_command_line

    add_window_commands(app)
    run_command_line()
