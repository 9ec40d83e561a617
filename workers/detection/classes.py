"""What the class names of other people's models and data sets mean to Evader."""

import re

_DRONE = re.compile(r"drone|drohne|\bdron\b|\bs?ua[vs]s?\b|\brpas\b|(quad|hexa|octo|multi)[a-z ]?(copter|rotor)")
_OTHER_FLIER = re.compile(r"bird|plane|aircraft|helicopter|balloon|kite|glider|\b(jet|bat|gull|flier|other)s?\b")
_FALSE_ALARM = re.compile(r"^(no|non|not) ?(a )?(drone|uav)|clutter|background|negative|false alarm|rejected")


def _words(name: str) -> str:
    return re.sub(r"[^a-z]+", " ", name.lower()).strip()


def means_false_alarm(name: str) -> bool:
    return bool(_FALSE_ALARM.search(_words(name)))


def means_drone(name: str) -> bool:
    return bool(_DRONE.search(_words(name))) and not means_false_alarm(name)


def means_other_flier(name: str) -> bool:
    return bool(_OTHER_FLIER.search(_words(name))) and not means_drone(name)


def drone_classes(names: list[str]) -> list[bool]:
    """Which classes are drones. A lone class is, even if called "item" or "0", unless it is known as something else."""
    if len(names) == 1:
        return [not means_other_flier(names[0]) and not means_false_alarm(names[0])]
    return [means_drone(name) for name in names]
