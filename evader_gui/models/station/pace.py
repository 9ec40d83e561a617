"""Notices a laptop that cannot keep up."""

SPAN_S = 10.0
SLOW_SHARE, RECOVERED_SHARE = 0.6, 0.9


class Pace:
    """Judged by the share of arriving frames that reach the screen."""

    def __init__(self, now_s: float) -> None:
        self.slowed = False
        self.arrived = self.shown = 0
        self._since = now_s, 0, 0

    def judge(self, now_s: float) -> None:
        since_s, arrived, shown = self._since
        if now_s - since_s < SPAN_S:
            return
        if self.arrived - arrived >= SPAN_S:
            share = (self.shown - shown) / (self.arrived - arrived)
            self.slowed = share < (RECOVERED_SHARE if self.slowed else SLOW_SHARE)
        self._since = now_s, self.arrived, self.shown
