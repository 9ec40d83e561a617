"""SRT, which PyAV's wheels are built without. The system's FFmpeg receives it and hands the packets over unchanged."""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import av
from av.container import InputContainer

from workers.capture.faults import VideoFault
from workers.model.errors import BadInput

SILENCE_US = 2_000_000
BRIEF_PROBING = {"analyzeduration": "100000"}


def relay_program() -> str:
    if (program := shutil.which("ffmpeg")) is None:
        raise BadInput("SRT video needs the ffmpeg program, which is not installed. RTSP, HTTP and UDP do not.")
    return program


def playlist_for(url: str) -> str:
    """Limits go in the address, since FFmpeg 4 takes no options in a playlist.

    With them the relay also ends by itself, and frees its port, if Evader is killed while it listens.
    """
    limited = f"{url}{'&' if '?' in url else '?'}timeout={SILENCE_US}&listen_timeout={SILENCE_US}"
    return "file '{}'\n".format(limited.replace("'", r"'\''"))


@contextmanager
def relayed(url: str) -> Iterator[Callable[[], InputContainer]]:
    # The address goes in on standard input, as a playlist: arguments would show its passphrase to every user.
    reading = "-loglevel quiet -protocol_whitelist pipe,srt -analyzeduration 100000 -f concat -safe 0 -i pipe:0"
    writing = "-map 0:v:0 -c copy -muxdelay 0 -flush_packets 1 -f mpegts pipe:1"
    command = [relay_program(), *reading.split(), *writing.split()]
    with subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as relay:

        def connect() -> InputContainer:
            assert relay.stdin and relay.stdout
            with suppress(BrokenPipeError), relay.stdin:
                relay.stdin.write(playlist_for(url).encode())
            try:
                return av.open(relay.stdout, "r", format="mpegts", options=BRIEF_PROBING)
            except av.EOFError:
                raise _failure(url) from None

        try:
            yield connect
        finally:
            relay.kill()


def _failure(url: str) -> VideoFault:
    protocols = subprocess.run([relay_program(), "-protocols"], capture_output=True, check=False).stdout.split()
    if b"srt" not in protocols:
        return VideoFault("this computer's ffmpeg was built without SRT", "Install one that has it.")
    if "mode=listener" in url:
        return VideoFault("nothing has called, or its passphrase was wrong", "Have the camera call this port.")
    return VideoFault("it does not answer, or refuses the passphrase", "Check the address, port and passphrase.")
