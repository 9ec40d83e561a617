"""The laptop's own hardware: gamepads, speaker and battery."""

import os

# pygame reads these as it loads. They let it run beside Qt, with no window of its own.
os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["SDL_NO_SIGNAL_HANDLERS"] = "1"  # or SDL swallows SIGTERM
os.environ["SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS"] = "1"
os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
