import json
import shutil

from support import REPOSITORY
from wellframed import Cropper
from wellframed.cli import main


def test_evaluating_at_a_size_measures_the_jobs_crop_for_it(tmp_path, capsys):
    photo = shutil.copy(REPOSITORY / "samples" / "astronaut.jpg", tmp_path)
    box = Cropper().thumbnails(photo, "a=480x480:avatar:enlarge=2")["a"].box
    labels = tmp_path / "crops.csv"
    labels.write_text(f"photo,x1,y1,x2,y2\nastronaut.jpg,{','.join(map(str, box))}\n")

    def measured(size):
        assert main(["evaluate", str(labels), "--split", "all", "--json", "--size", size]) == 0
        return {name: one["value"] for name, one in json.loads(capsys.readouterr().out).items()}

    assert measured("480x480:avatar:enlarge=2")["iou_at_size"] == 1
    assert measured("480x480:avatar")["iou_at_size"] < 0.6
    assert "iou_at_size" not in measured("480x200")
