"""`evader alerts`: send a test to each of a site's receivers."""

from typing import Annotated

import typer


def alerts(
    site: Annotated[str, typer.Option(help="A saved site.")],
    test: Annotated[bool, typer.Option("--test", help="Send each receiver a test message.")] = False,
) -> None:
    """Show who a site tells, and the address of its browser page. With --test, exit 1 if anyone is not reached."""
    from contextlib import closing

    from workers.alerts.receivers import receiver_makers, send_test
    from workers.config.page_access import page_address
    from workers.config.settings import load_settings

    saved = load_settings().named_site(site)
    if test:
        results = send_test(saved)
        typer.echo("\n".join(text for _, text in results))
        raise typer.Exit(0 if all(reached for reached, _ in results) else 1)
    for make in (makers := receiver_makers(saved, speak_for_site=False)):
        with closing(make()) as receiver:
            typer.echo(f"Alerts go to {receiver.name}.")
    if not makers:
        typer.echo("No alerts are sent.")
    typer.echo(f"The browser page is at {page_address(saved)}" if saved.page_port else "The browser page is off.")
