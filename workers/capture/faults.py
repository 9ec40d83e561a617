"""Why there is no video, and what to try, in the operator's words."""

import errno
import ssl

import av

from workers.model.errors import BadInput
from workers.model.secret import redact_within

OWN_FAULT = "This is a fault in Evader or its libraries, and not in the camera. Reinstall Evader, or report it."
_NETWORK = "Check the camera's power and cable, the address, and that this computer is on its network."
_OWN_ERRORS = (av.error.LookupError, av.error.BugError, av.error.PyAVCallbackError)


class VideoFault(Exception):
    """`reason` follows "No video from ADDRESS:". Neither it nor `advice` ever holds a password."""

    def __init__(self, reason: str, advice: str = "", certificate: str = "") -> None:
        super().__init__(reason)
        self.reason, self.advice, self.certificate = reason, advice, certificate


class LoginRefused(VideoFault):
    def __init__(self) -> None:
        advice = "Check the user and password, and connect again. Evader waits, since cameras lock after a few tries."
        super().__init__("the camera refused the login", advice)


def no_answer() -> VideoFault:
    return VideoFault("it does not answer", _NETWORK)


def no_answer_yet() -> VideoFault:
    return VideoFault("no answer yet", "Evader is still waiting, since some cameras are slow to start their video.")


def no_keyframe() -> VideoFault:
    return VideoFault("data is arriving, but no keyframe yet", "Set the camera's keyframe interval to 1 or 2 seconds.")


def not_video() -> VideoFault:
    return VideoFault("what it sends is not video", "Check the stream's path: this may be the camera's web page.")


def explain(error: Exception) -> VideoFault:
    """FFmpeg's full texts hold the address with its password, so only their reasons are used."""
    match error:
        case VideoFault():
            return error
        case BadInput():
            return VideoFault(str(error).rstrip("."))
        case av.HTTPUnauthorizedError() | av.HTTPForbiddenError():
            return LoginRefused()
        case av.HTTPNotFoundError() | av.HTTPBadRequestError():
            return VideoFault("the camera has no stream at that path", "Check the path in the camera's manual.")
        case av.HTTPError():
            return VideoFault(f"the camera turned the request down ({error.strerror})", "It may have too many viewers.")
        case av.ExitError() | TimeoutError():
            return no_answer()
        case av.InvalidDataError():
            return not_video()
        case av.EOFError() | ConnectionResetError() | BrokenPipeError():
            return VideoFault("it closed the connection", "Check the protocol and the port, and close other viewers.")
        case ssl.SSLError():
            return VideoFault(f"TLS failed ({error.reason})", "Check that this is the camera's port for TLS.")
        case av.FFmpegError() | OSError() if not isinstance(error, _OWN_ERRORS):
            return _explain_errno(error.errno, error.strerror or "it cannot be read")
    words = error.strerror if isinstance(error, av.FFmpegError) else redact_within(str(error))
    return VideoFault(f"Evader itself failed ({type(error).__name__}: {words})", OWN_FAULT)


def _explain_errno(number: int | None, words: str) -> VideoFault:
    match number:
        case errno.ECONNREFUSED:
            return VideoFault(words, "Nothing listens on that port. Check it, and that the stream is switched on.")
        case errno.EPROTONOSUPPORT:
            return VideoFault("it refuses to send by TCP and by UDP", "Switch unicast streaming on in the camera.")
        case errno.EADDRINUSE:
            advice = "Close any other player or ground station. RTP also takes the next port up."
            return VideoFault("another program has that port", advice)
    return VideoFault(words, _NETWORK)
