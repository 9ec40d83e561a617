"""SRT, which PyAV's wheels are built without. The system's FFmpeg receives it and hands the packets over unchanged."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

import av
from av.container import InputContainer

from workers.model.errors import BadInput

SILENCE_US = 2_000_000
BRIEF_PROBING = {"analyzeduration": "100000"}


def relay_program() -> str:
    if (program := shutil.which("ffmpeg")) is None:
        raise BadInput("SRT video needs the ffmpeg program, which is not installed. RTSP, HTTP and UDP do not.")
    return program


@contextmanager
def relayed(url: str) -> Iterator[InputContainer]:
    # The address goes in on standard input, as a playlist: arguments would show its passphrase to every user.
    quoted = url.replace("'", r"'\''")
    playlist = f"file '{quoted}'\noption rw_timeout {SILENCE_US}\noption analyzeduration 100000\n"
    reading = "-loglevel quiet -protocol_whitelist pipe,srt -analyzeduration 100000 -f concat -safe 0 -i pipe:0"
    writing = "-map 0:v:0 -c copy -muxdelay 0 -flush_packets 1 -f mpegts pipe:1"
    command = [relay_program(), *reading.split(), *writing.split()]
    with subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as relay:
        assert relay.stdin and relay.stdout
        try:
            with relay.stdin:
                relay.stdin.write(playlist.encode())
            with av.open(relay.stdout, "r", format="mpegts", options=BRIEF_PROBING) as container:
                yield container
        except av.EOFError:
            raise BadInput("it does not answer, or refuses the passphrase") from None
        finally:
            relay.kill()
