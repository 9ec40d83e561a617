"""The pages of the guided set-up, in the order of `drawer.SET_UP`."""
