"""A changed setting, in the words of the set-up pages."""

_NAMES = {
    "name": "site name",
    "north_deg": "north",
    "watch": "watch position",
    "patrol": "sweep",
    "ignored": "ignored areas",
    "profile": "tracker",
    "model": "detector",
    "max_zoom": "zoom limit",
    "keep_days": "days to keep video",
    "manual_timeout_s": "seconds until an idle MANUAL ends",
    "auto": "following at once",
    "sightings_only": "recording sightings only",
    "clock_checked": "clock check",
}


def change_text(key: str, value: object) -> str:
    name = _NAMES.get(key) or key.removesuffix("_deg").replace("_", " ")
    match value:
        case bool():
            return f"{name} {'on' if value else 'off'}"
        case None | "" | []:
            return f"{name} cleared"
        case list() | tuple():
            return f"{name}: {len(value)}"
        case dict():
            return f"{name} set"
        case float() if key == "north_deg":
            return f"north set, with the mount's zero at {value:g}°"
        case float():
            return f"{name} {value:.8g}{'°' if key.endswith('_deg') else ''}"
    return f"{name} {value}"
