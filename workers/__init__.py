"""Everything in Evader that needs no window."""
