"""Still pictures on disk."""

from pathlib import Path

import cv2
import numpy as np

from workers.model.errors import BadInput

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".webp", ".tif", ".tiff")
MOST_PIXELS = 64_000_000
MOST_BYTES = 8 * MOST_PIXELS


def pictures_under(folder: Path) -> list[Path]:
    """In order of name, without the hidden companions that macOS leaves beside them."""
    return sorted(path for path in folder.rglob("[!.]*") if path.suffix.lower() in PICTURE_SUFFIXES and path.is_file())


def read_picture(path: Path) -> np.ndarray:
    """8-bit BGR, turned as its EXIF tag says."""
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        if path.stat().st_size > MOST_BYTES:
            raise BadInput(f"{path} is too large to be a picture.")
        coded = np.frombuffer(path.read_bytes(), np.uint8)
        picture = cv2.imdecode(coded, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    except FileNotFoundError:
        raise BadInput(f"{path} does not exist.") from None
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from None
    except cv2.error as error:
        if "MAX_IMAGE_PIXELS" in str(error):
            raise BadInput(f"{path} is larger than the 64 million pixels that Evader takes.") from None
        picture = None
    if picture is None:
        raise BadInput(f"{path} is not a picture, or is damaged.")
    height, width = picture.shape[:2]
    if width * height > MOST_PIXELS:
        raise BadInput(f"{path} is {width} x {height}; the most that Evader takes is 64 million pixels.")
    if picture.dtype != np.uint8:  # thermal cameras use a narrow band of their 16 bits
        return cv2.normalize(picture, np.empty(picture.shape, np.uint8), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    return picture


def rescaled(picture: np.ndarray, scale: float) -> np.ndarray:
    size = max(1, round(picture.shape[1] * scale)), max(1, round(picture.shape[0] * scale))
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
