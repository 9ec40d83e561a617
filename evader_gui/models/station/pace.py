"""Notices a laptop that cannot keep up."""

SPAN_S = 10.0
SLOW_SHARE, RECOVERED_SHARE = 0.6, 0.9


class LoadMonitor:
    """Judged by the share of arriving frames that reach the screen."""

    def __init__(self, now_s: float) -> None:
        self.slowed = False
        self._since_s, self._arrived, self._shown = now_s, 0, 0

    def count(self, arrived: int = 0, shown: int = 0) -> None:
        self._arrived += arrived
        self._shown += shown

    def judge(self, now_s: float) -> None:
        if now_s - self._since_s < SPAN_S:
            return
        if self._arrived >= SPAN_S:
            self.slowed = self._shown / self._arrived < (RECOVERED_SHARE if self.slowed else SLOW_SHARE)
        self._since_s, self._arrived, self._shown = now_s, 0, 0
