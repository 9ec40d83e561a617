"""An endless supply of the judge's views: fliers, and whatever the detector takes for one."""

from collections.abc import Iterator

import cv2
import numpy as np

from workers.detection.inputs import view_of
from workers.detection.network import Network
from workers.detection.pictures import rescaled
from workers.model.geometry import Box
from workers.training.examples import DRONE, OTHER
from workers.training.samplers.crops import Crop, CropSampler
from workers.training.synthesis.effects import log_uniform

NOTHING = 0
QUOTAS = {DRONE: 13, OTHER: 8, NOTHING: 11}  # of a batch
SIDES_PX = (160, 224, 288)
PASTED_SHARE = 0.4
SUSPECT = 0.1
PLAIN_PX = 30  # shorter things are shown less often: there is less to learn from them
MOST_WAITING = 64


class ViewSampler:
    def __init__(self, crops: CropSampler, detector: Network):
        self._crops, self._detector, self.random = crops, detector, crops.random
        self._waiting: dict[int, list[np.ndarray]] = {kind: [] for kind in QUOTAS}

    def batch(self, step: int, multiple: int = 1) -> tuple[np.ndarray, np.ndarray]:
        views, kinds = zip(*(self._batch() for _ in range(multiple)), strict=True)
        return np.concatenate(views), np.concatenate(kinds)

    def _batch(self) -> tuple[np.ndarray, np.ndarray]:
        while any(len(self._waiting[kind]) < quota for kind, quota in QUOTAS.items()):
            crop = self._crops.crop(self.random.choice(SIDES_PX), for_judge=True)
            for kind, box in self._subjects(crop):
                if len(self._waiting[kind]) < MOST_WAITING and self.random.random() < (box.length / PLAIN_PX) ** 1.3:
                    self._waiting[kind].append(self._view(crop.picture[..., :3], box))
        kinds = [kind for kind, quota in QUOTAS.items() for _ in range(quota)]
        return np.stack([self._waiting[kind].pop() for kind in kinds]), np.array(kinds)

    def note_mistakes(self, logits: np.ndarray) -> None:
        """The detector's mistakes are what it is shown already."""

    def _subjects(self, crop: Crop) -> Iterator[tuple[int, Box]]:
        random = self.random
        things = [(int(kind), Box.around((x, y), w, h)) for kind, x, y, w, h in crop.labels]
        real, pasted = things[: crop.real], things[crop.real :]
        for some, chance in (real, 1.0), (pasted, PASTED_SHARE):
            if (known := [thing for thing in some if thing[0] in QUOTAS]) and random.random() < chance:
                yield random.choice(known)
        if crop.rejected and random.random() < 0.3:
            _, x, y, width, height = random.choice(crop.rejected)
            yield NOTHING, Box.around((x, y), width, height)
        if len(self._waiting[NOTHING]) >= QUOTAS[NOTHING]:
            return
        if not things and random.random() < 0.2:
            length = log_uniform(random, 30, 90)
            yield NOTHING, Box.around((len(crop.picture) / 2, len(crop.picture) / 2), length, length)
        found = self._detector.detect([crop.picture], SUSPECT)[0]
        for suspect in [one for one in found if random.random() < 0.15 + 2.5 * max(one.drone, one.other / 2)][:3]:
            under = [(kind, box) for kind, box in things if box.contains(suspect.box.centre, suspect.box.length / 2)]
            if not under:
                yield NOTHING, suspect.box
            elif all(kind == OTHER and suspect.box.length < box.length / 2 for kind, box in under):
                yield OTHER, suspect.box  # an engine or a wheel

    def _view(self, picture: np.ndarray, box: Box) -> np.ndarray:
        """Framed as loosely as a tracker frames it, and often as if from further off."""
        random = self.random
        if box.length > 40 and random.random() < 0.4:
            scale = log_uniform(random, 16, min(box.length, 70)) / box.length
            coded = cv2.imencode(".jpg", rescaled(picture, scale), [cv2.IMWRITE_JPEG_QUALITY, random.randint(45, 95)])
            picture = np.asarray(cv2.imdecode(coded[1], cv2.IMREAD_COLOR))
            box = Box(box.x * scale, box.y * scale, box.w * scale, box.h * scale)
        length = max(box.length, 6) * log_uniform(random, 0.8, 1.35)
        centre = box.centre[0] + random.gauss(0, 0.07) * length, box.centre[1] + random.gauss(0, 0.05) * length
        return view_of(np.ascontiguousarray(picture), Box.around(centre, length, length))
