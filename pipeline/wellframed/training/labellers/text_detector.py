"""A DB text detector (Liao et al. 2020) in ONNX, such as PaddleOCR's, as a labeller."""

import cv2
import numpy as np
import onnxruntime

from wellframed.boxes import Floats, Pixels, Size
from wellframed.labels.example import RegionLabels

IN_LINE, POSSIBLE, SURE = 0.3 * 255, 0.6 * 255, 0.8 * 255
THICKEST = 0.15  # of the short side. The detector marks some whole objects, as thick blobs.
UNCLIP_RATIO = 1.5  # DB predicts shrunken lines; this is its authors' factor to restore them


class TextDetector:
    def __init__(self, graph: bytes, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def __call__(self, pixels: Pixels) -> Pixels:
        """[H, W] from 0 to 255: the probability of lying in the core of a line of text."""
        image = pixels[None, :, :, ::-1].transpose(0, 3, 1, 2).astype(np.float32) / 127.5 - 1
        output: Floats = self._session.run(None, {self._session.get_inputs()[0].name: image})[0]
        return np.asarray(np.rint(255 * output[0, 0]), np.uint8)


def text_lines(probabilities: Pixels, size: Size) -> RegionLabels:
    """The lines in the detector's map of a photo of this `size`. Doubtful ones are ignored."""
    core = (probabilities > IN_LINE).astype(np.uint8)
    count, owners = cv2.connectedComponents(core)
    outlines, ignored = [], []
    for line in range(1, count):
        own = owners == line
        centre, (width, height), angle = cv2.minAreaRect(cv2.findNonZero(own.astype(np.uint8)))
        width, height = width + 1, height + 1
        confidence, thickness = probabilities[own].mean(), min(width, height)
        if confidence < POSSIBLE:
            continue
        margin = UNCLIP_RATIO * width * height / (width + height)  # on both sides together
        corners = cv2.boxPoints((centre, (width + margin, height + margin), angle)) + 0.5
        outlines.append(corners * np.divide(size, probabilities.shape[::-1]))
        # A lone square blob is more often an eye or a button than a letter.
        is_blob = max(width, height) < 2 * thickness
        is_thick = thickness > THICKEST * min(probabilities.shape)
        ignored.append(confidence < SURE or is_blob or is_thick)
    return RegionLabels.of_outlines(outlines, ignored)
