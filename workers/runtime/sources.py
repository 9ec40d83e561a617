"""From the addresses that the user typed to a feed of frames."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from workers.capture.feeds import Feed, play_file
from workers.capture.live import follow_live
from workers.capture.source import check_source, is_clip
from workers.control.drivers.registry import check_address
from workers.model.address import scheme_of
from workers.model.errors import BadInput
from workers.runtime.station_config import StationConfig


def is_simulated(source: str) -> bool:
    return scheme_of(source.strip()) == "sim"


def resolve(plan: StationConfig) -> StationConfig:
    """Check the plan's addresses, and give a simulated source its own camera."""
    first, *others = map(_resolve_camera, plan.cameras.values())
    if len(controls := [each.ptz for each in (first, *others) if each.ptz]) > len(set(controls)):
        raise BadInput("Two of the site's cameras have the same ptz address, and would fight over it.")
    if plan.cues:
        from workers.cues.links import CueLink

        for address in plan.cues:
            CueLink.parse(address)
    return replace(first, others=tuple(others))


def _resolve_camera(plan: StationConfig) -> StationConfig:
    if is_simulated(plan.source):
        from workers.runtime.simulated import with_simulated_camera

        return with_simulated_camera(plan)
    check_source(plan.source)
    if plan.ptz is not None:
        check_address(plan.ptz)
    return plan


def open_feed(plan: StationConfig, numbers: Iterator[int]) -> Feed:
    if is_simulated(plan.source):
        from workers.runtime.simulated import simulate

        return simulate(plan, numbers)
    if is_clip(plan.source):
        return play_file(Path(plan.source), numbers)
    return follow_live(plan.source, numbers)
