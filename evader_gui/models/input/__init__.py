"""From keys, buttons and gamepads to commands."""
