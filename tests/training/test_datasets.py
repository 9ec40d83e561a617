import json

import numpy as np
import pytest

pytest.importorskip("yaml")

from tests.recording.rig import Rig, drone, following, label_of
from tests.training.drawings import save, sky
from workers.model.geometry import Box
from workers.model.messages.operator import Reject
from workers.model.messages.tracking import TrackStatus
from workers.recording.write.encode import Mp4Writer
from workers.training.config import TrainingReporter
from workers.training.datasets.finding import Reader
from workers.training.examples import DRONE, OTHER, REJECTED, UNSURE, Example, set_aside

EXPECTED = [[DRONE, 30.5, 25, 20, 10], [OTHER, 120, 60, 40, 20]]


def read(*paths, empty=()):
    problems = []
    examples = list(Reader(TrainingReporter(print, problems.append, lambda *_: None)).read(paths, empty))
    return examples, " ".join(map(str, problems))


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "images" / "sjö 1.jpg", sky((200, 100)))
    return tmp_path


def assert_read_correctly(path):
    (example,), problems = read(path)
    assert not problems
    np.testing.assert_allclose(example.labels, EXPECTED, atol=1e-3)
    assert not example.model_labelled


@pytest.mark.parametrize(
    "text",
    [
        "file,label,x,y,w,h\nsjö 1.jpg,drone,20.5,20,20,10\nsjö 1.jpg,bird,100,50,40,20",
        "\ufeffFile;Label;X;Y;W;H\r\nsjö 1.jpg;Drone;20,5;20;20;10\r\n;;;;;\r\nsjö 1.jpg;BIRD;100;50;40;20\r\n",
        'sep=,\nSite A\n\nlabel, file ,x,y,width,height,\n drone ,"SJÖ 1.JPG","20,5",20,20,10,\n'
        "bird,sjö 1.jpg,1E2,50,40,20\n",
        "file\tlabel\tx\ty\tw\th\tnote\rC:\\me\\images\\sjö 1.jpg\tUAV\t20.5\t20\t20\t10\tfar\r"
        "sjö 1.jpg\tbird\t100\t50\t40\t20\r",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(folder, text):
    (folder / "labels.csv").write_bytes(text.encode())

    assert_read_correctly(folder)


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("sjö 1.jpg,drone,ten,20,20,10", "line 2: 'ten' is not a number"),
        ('sjö 1.jpg,drone,"1,234",20,20,10', "a fraction or a thousand"),
        ("sjö 1.jpg,drone,20,5,20,20,10", "more values than the header"),
        ("sjö 1.jpg,drone,nan,20,20,10", "finite"),
        ("sjö 1.jpg,drone,900,20,20,10", "outside"),
        ("gone.jpg,drone,20,20,20,10", "gone.jpg does not exist"),
        ("sjö 1.jpg,car,20,20,20,10", "none of the classes car"),
        ("sjö 1.jpg,car,20,20,20,10\nsjö 1.jpg,bus,20,20,20,10", "none of the classes bus, car"),
    ],
)
def test_a_doubtful_row_is_refused_with_its_cause(folder, row, words):
    (folder / "labels.csv").write_text(f"file,label,x,y,w,h\n{row}\n", encoding="utf-8")

    examples, problems = read(folder / "labels.csv")

    assert not examples
    assert words in problems


@pytest.mark.parametrize(
    ("name", "names"),
    [
        ("data.yaml", "names: [bird, drone]"),
        ("data.yaml", "names:\n  1: uav\n  0: plane"),
        ("classes.txt", "\ufeffbird\r\ndrone\r\n"),
    ],
)
def test_a_yolo_folder_is_read_by_its_class_names_with_boxes_or_outlines(folder, name, names):
    (folder / name).write_bytes(names.encode())
    (folder / "labels").mkdir()
    (folder / "labels" / "sjö 1.txt").write_bytes(b"1 0.1525 0.25 0.1 0.1\r\n\r\n0 0.5 0.5 0.7 0.5 0.7 0.7 0.5 0.7")

    assert_read_correctly(folder)


def test_a_data_sets_own_validation_pictures_are_never_learned_from(tmp_path):
    for part, count in ("train", 7), ("valid", 2):
        for number in range(count):
            save(tmp_path / part / "images" / f"{number}.jpg", sky())
        (tmp_path / part / "labels").mkdir()
        (tmp_path / part / "labels" / "0.txt").write_text("0 0.5 0.5 0.1 0.1")

    learn, aside = set_aside(read(tmp_path)[0])

    assert len(learn) == 7
    assert sum(example.aside for example in aside) == 2
    assert not any(example.aside for example in learn)


def test_coco_boxes_follow_a_picture_that_was_resized_after_labelling(folder):
    coco = {
        "images": [{"id": 4, "file_name": "upload/3/sjö 1.jpg", "width": 400, "height": 200}],
        "categories": [{"id": 0, "name": "things"}, {"id": 7, "name": "Drones"}, {"id": 2, "name": "helicopter"}],
        "annotations": [
            {"image_id": 4, "category_id": 7, "bbox": [41, 40, "40.0", 20]},
            {"image_id": "4", "category_id": 2, "bbox": [200, 100, 80, 40]},
        ],
    }
    (folder / "annotations").mkdir()
    (folder / "annotations" / "instances.json").write_text(json.dumps(coco), encoding="utf-8-sig")

    assert_read_correctly(folder)


def test_unlabelled_pictures_count_as_empty_only_when_the_user_says_so(folder):
    assert read(folder) == (
        [],
        f"{folder / 'images'} has no labels that can be used. If nothing flies in it, give it with --empty.",
    )
    assert [len(example.labels) for example in read(empty=[folder])[0]] == [0]


def test_a_track_file_labels_its_clip_and_is_marked_as_a_models_work(tmp_path):
    with Mp4Writer(tmp_path / "flight.mp4") as video:
        for number in range(4):
            video.write(np.full((64, 96, 3), 60 * number, np.uint8), number / 30)
    rows = "frame,time_s,state,source,x,y,w,h,confidence\n1,0.03,searching,,,,,,\n2,0.07,locked,verify,10,10,8,6,0.8\n"
    (tmp_path / "flight.csv").write_text(rows)

    (example,), _ = read(tmp_path / "flight.mp4")

    assert example.model_labelled
    assert example.picture.mean() == pytest.approx(120, abs=6)
    assert example.labels.tolist() == [[DRONE, 14, 13, 8, 6]]


def test_a_session_gives_drones_where_confirmed_and_negatives_only_where_the_operator_rejected(tmp_path):
    def script(ready, label):
        lamp = drone(label, ready.time_s, Box(10, 90, 12, 12), number=8)
        in_ignored_area = drone(label, ready.time_s, Box(150, 90, 12, 12), number=9, status=TrackStatus.IGNORED)
        return following(ready, label, tracks=(drone(label, ready.time_s), lamp, in_ignored_area))

    rig = Rig(tmp_path / "session")
    rig.script = script
    rig.raw(range(40))
    rig.send(Reject(8), Reject(7), Reject(7, undo=True))
    rig.close()

    examples, problems = read(rig.folder)

    assert not problems
    assert len(examples) >= 5
    for example in examples:
        assert example.model_labelled
        assert example.labels[:, 0].tolist() == [DRONE, REJECTED, UNSURE]
        assert example.labels[0, 1] == 48 + label_of(example.picture[..., 1])
    assert {kind for example in read(empty=[rig.folder])[0] for kind in example.labels[:, 0]} == {REJECTED}


def test_a_rejection_does_not_condemn_the_drone_that_the_track_was_on_long_before(tmp_path):
    def script(ready, label):
        status = TrackStatus.IGNORED if label >= 60 else TrackStatus.CONFIRMED
        return following(ready, label, tracks=(drone(label, ready.time_s, status=status),))

    rig = Rig(tmp_path / "session")
    rig.script = script
    rig.raw(range(60), fps=10)
    rig.send(Reject(7))
    rig.raw(range(60, 70), fps=10)
    rig.close()

    kinds = {label_of(example.picture[..., 1]): example.labels[0, 0] for example in read(rig.folder)[0]}

    assert {kind for label, kind in kinds.items() if label < 28} == {UNSURE}
    assert {kind for label, kind in kinds.items() if label > 32} == {REJECTED}


def test_frames_of_one_clip_stay_on_one_side_when_there_are_many_clips():
    examples = [Example(np.empty(0), np.empty((0, 5)), "clips", f"clip {number // 5}") for number in range(120)]

    learn, aside = ({example.scene for example in side} for side in set_aside(examples))

    assert (len(learn), len(aside), learn & aside) == (22, 2, set())
