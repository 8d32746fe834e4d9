"""Small made-up data sets in the published layouts."""

import json

import numpy as np
from PIL import Image, ImageDraw
from scipy.io import savemat

SIZE = (96, 64)
CPC_CROPS = [[0, 0, 50, 50], [10, 5, 80, 60], [40, 0, 96, 64]]  # the second is FLMS's best crop


def _save_noise(path, random):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(random.integers(0, 255, (16, 24, 3), np.uint8)).resize(SIZE).save(path)


def keypoints(**points):
    """COCO's flat list, from points named by index: keypoints(p0=(x, y), ...)."""
    rows = [(*points[f"p{i}"], 2) if f"p{i}" in points else (0, 0, 0) for i in range(17)]
    return [value for row in rows for value in row]


def write_data_sets(root, count=14):
    random = np.random.default_rng(0)
    names = [f"{index}.jpg" for index in range(count)]
    for folder in ("gaicd/annotations", "ecssd/ground_truth_mask"):
        (root / folder).mkdir(parents=True)
    for index, name in enumerate(names):
        for folder in ("gaicd/images/train", "fcdb/data", "coco/images", "ecssd/images"):
            _save_noise(root / folder / name, random)
        rows = [f"4 {x} 60 {x + 60} {1 + x / 10}" for x in range(2, 34, 4)] + ["4 2 20 90 -2"]
        (root / f"gaicd/annotations/{index}.txt").write_text("\n".join(rows))
        mask = Image.new("L", SIZE)
        mask.paste(255, (30, 16, 60, 48))
        mask.save(root / f"ecssd/ground_truth_mask/{index}.png")

    pair = {"crop_0": [0, 0, 40, 40], "crop_1": [20, 10, 40, 40], "vote_for_0": 1, "vote_for_1": 4}
    person = {"bbox": [20, 8, 40, 56], "keypoints": keypoints(p3=(32, 22), p4=(48, 22))}
    urls = [f"https://photos.example/{name}" for name in [*names, "dead-link.jpg"]]
    for path, content in {
        "fcdb/cropping_training_set.json": [{"url": u, "crop": [10, 4, 60, 45]} for u in urls],
        "fcdb/ranking_annotation.json": [{"url": url, "crops": [pair]} for url in urls],
        "gaicd/human_bboxes.json": dict.fromkeys(names[::2], (30, 10, 50, 60)),
        "coco/person_keypoints.json": {
            "images": [
                {"id": name, "file_name": name, "width": SIZE[0], "height": SIZE[1]}
                for name in names
            ],
            "annotations": [{"image_id": name, **person} for name in names],
        },
    }.items():
        (root / path).write_text(json.dumps(content))
    return root


def write_house_style(folder, count):
    """Photos whose editor always keeps the lower left, and the table that says so."""
    random = np.random.default_rng(1)
    lines = ["photo,x1,y1,x2,y2,split"]
    for index in range(count):
        _save_noise(folder / "photos" / f"{index}.png", random)
        split = ("test", "validation", "train", "train", "train")[index % 5]
        lines.append(f"photos/{index}.png,0,13,68,64,{split}")
    (folder / "crops.csv").write_text("\n".join(lines))
    return folder / "crops.csv"


def write_logos(folder, count):
    """Photos with a red and white target somewhere in them, and the table of its boxes."""
    random = np.random.default_rng(2)
    lines = ["image,x1,y1,x2,y2,split"]
    for index in range(count):
        file = folder / "images" / f"{index}.png"
        _save_noise(file, random)
        photo, (x, y) = Image.open(file), random.integers(0, (76, 44)).tolist()
        for ring, colour in ((0, "red"), (3, "white"), (6, "red")):
            ImageDraw.Draw(photo).ellipse(
                (x + ring, y + ring, x + 19 - ring, y + 19 - ring), colour
            )
        photo.save(file)
        split = ("test", "validation", "train", "train", "train")[index % 5]
        lines.append(f"{index}.png,{x},{y},{x + 20},{y + 20},{split}")
    (folder / "boxes.csv").write_text("\n".join(lines))
    return folder / "boxes.csv"


def write_cpc(folder, count=14):
    random = np.random.default_rng(0)
    (folder / "CollectedAnnotationsRaw").mkdir(parents=True)
    wrapped = json.dumps(json.dumps({"scores": [[0, 1, 1], [1, 3, 1]], "bboxes": CPC_CROPS}))
    for index in range(count):
        _save_noise(folder / "images" / f"{index}.jpg", random)
        (folder / "CollectedAnnotationsRaw" / f"{index}.jpg.txt").write_text(wrapped)
    person = {"bbox": [30, 10, 50, 60], "weight": SIZE[0], "height": SIZE[1]}
    people = {f"{index}.jpg": person for index in range(0, count, 2)}
    (folder / "human_bboxes.json").write_text(json.dumps(people))
    return folder


def write_flms(folder):
    boxes = np.array([[5, 10, 60, 80], [-1, -1, -1, -1], [5, 10, 90, 80]])
    for name in ("a.jpg", "b.jpg"):
        _save_noise(folder / "image" / name, np.random.default_rng(0))
    entries = np.array([("a.jpg", boxes), ("b.jpg", boxes)], [("filename", "O"), ("bbox", "O")])
    savemat(folder / "500_image_dataset.mat", {"img_gt": entries[:, None]})
    (folder / "human_bboxes.json").write_text(json.dumps({"a.jpg": [30, 10, 50, 60]}))
    return folder
