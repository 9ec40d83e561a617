"""What the class names of other people's models and data sets mean to Evader."""

import re

_NAMELESS = ("", "item", "object", "obj", "class", "target")
_DRONE = re.compile(
    r"drone|drohne|(quad|hexa|octo|multi)[a-z ]?(copter|rotor)|\b(dron|s?ua[vs]s?|rpas|quad|fpv|dji|mavic|phantom)\b"
)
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
    """Which classes are drones. A lone class with a name that says nothing, such as "item" or "0", is taken for one."""
    if len(names) == 1 and _words(names[0]) in _NAMELESS:
        return [True]
    return [means_drone(name) for name in names]
