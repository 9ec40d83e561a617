"""What recording says."""

from workers.model.stage import STATUS_READERS, Message


class RecordingStatus(Message, frozen=True):
    """Sent a few times a second."""

    TO = STATUS_READERS
    RETAINED = True

    time_s: float
    folder: str
    last_write_s: float | None = None  # when video last reached the disk
    free_bytes: int | None = None
    bytes_per_s: float = 0.0
    text: str = ""  # why it is not recording
    standby: bool = False  # all is well, but video is kept only round sightings and there is none
    sightings: tuple[tuple[int, int], ...] = ()  # of each drone that is or was lately in view: track, sighting number
