"""COCO JSON."""

from pathlib import Path

import msgspec

from workers.model.errors import BadInput
from workers.training.datasets.labels import Album, Labelled, Named, checked_box, read_text
from workers.training.datasets.tables import NoLabels


class _Image(msgspec.Struct):
    id: int | str
    file_name: str
    width: float | None = None
    height: float | None = None


class _Annotation(msgspec.Struct):
    image_id: int | str
    category_id: int | str
    bbox: tuple[float, float, float, float]
    score: float | None = None


class _Category(msgspec.Struct):
    id: int | str
    name: str


class _Coco(msgspec.Struct):
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category]


def read_coco(path: Path) -> list[Labelled]:
    text = read_text(path)
    try:
        coco = msgspec.json.decode(text, type=_Coco, strict=False)
    except msgspec.DecodeError as error:
        raise (BadInput if '"annotations"' in text else NoLabels)(f"{path} is not COCO JSON: {error}.") from None
    album, names = Album(path), {str(category.id): category.name for category in coco.categories}
    labelled, scored = {}, {str(one.image_id) for one in coco.annotations if one.score is not None}
    for image in coco.images:
        size = (image.width, image.height) if image.width and image.height else None
        labelled[str(image.id)] = Labelled(
            album.find(image.file_name), size=size, model_labelled=str(image.id) in scored
        )
    for number, annotation in enumerate(coco.annotations, 1):
        where = f"{path}, annotation {number}"
        entry, name = labelled.get(str(annotation.image_id)), names.get(str(annotation.category_id))
        if entry is None or name is None:
            raise BadInput(f"{where}: its {'category' if entry else 'image'} is not listed.")
        entry.objects.append(Named(name, checked_box(*annotation.bbox, where)))
    return list(labelled.values())
