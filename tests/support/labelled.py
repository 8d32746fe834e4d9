"""Small made-up data sets in the published layouts."""

import json

import numpy as np
from PIL import Image

SIZE = (96, 64)


def _save_noise(path, random):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(random.integers(0, 255, (8, 12, 3), np.uint8)).resize(SIZE).save(path)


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
