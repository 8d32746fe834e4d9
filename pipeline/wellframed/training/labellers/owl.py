"""OWL-ViT as a labeller: it finds whatever a prompt names, such as an animal's head."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from wellframed.boxes import Floats, Pixels

# It was trained at 768. At this side it takes half the time and its boxes are nearly as good.
SIDE = 544
PATCH = 32
MEAN, DEVIATION = (122.8, 116.7, 104.1), (68.5, 66.6, 70.3)
PROMPT_TOKENS = 16


class Owl:
    """Photos and prompts are embedded apart, so cached photos serve any later prompt."""

    def __init__(self, name: str, device: str, bfloat16: bool) -> None:
        from transformers import AutoTokenizer, OwlViTForObjectDetection

        self._tokenizer = AutoTokenizer.from_pretrained(name)
        self._model: Any = OwlViTForObjectDetection.from_pretrained(name, use_safetensors=True)
        self._device, self._type = device, torch.bfloat16 if bfloat16 else torch.float32
        self._model.to(device).eval().owlvit.vision_model.to(self._type)

    @torch.inference_mode()
    def embed_photo(self, pixels: Pixels) -> list[Floats]:
        """One candidate for each patch: boxes [N, 4] in fractions of the photo, [N, D + 1]."""
        model, vision = self._model, self._model.owlvit.vision_model
        image = torch.tensor((pixels - np.array(MEAN)) / DEVIATION).permute(2, 0, 1)[None]
        states = vision(image.to(self._device, self._type), interpolate_pos_encoding=True)[0]
        states = vision.post_layernorm(states).float()
        patches = model.layer_norm(states[:, 1:] * states[:, :1])
        grid = patches.unflatten(1, (pixels.shape[0] // PATCH, -1))
        centres, sides = model.box_predictor(patches, grid, True)[0].split(2, 1)
        boxes = torch.cat([centres - sides / 2, centres + sides / 2], 1).clamp(0, 1)
        head, patches = model.class_head, patches[0]
        directions = torch.nn.functional.normalize(head.dense0(patches), dim=1)
        scale = head.elu(head.logit_scale(patches)) + 1
        embeddings = scale * torch.cat([directions, head.logit_shift(patches)], 1)
        return [boxes.cpu().numpy(), embeddings.half().cpu().numpy()]

    @torch.inference_mode()
    def embed_prompts(self, prompts: Sequence[str]) -> Floats:
        """[prompts, D + 1]. The product with a candidate's embedding is its logit."""
        tokens = self._tokenizer(
            list(prompts), padding="max_length", max_length=PROMPT_TOKENS, return_tensors="pt"
        )
        owl = self._model.owlvit
        pooled = owl.text_model(**tokens.to(self._device)).pooler_output
        directions = torch.nn.functional.normalize(owl.text_projection(pooled), dim=1)
        return np.pad(directions.cpu().numpy(), ((0, 0), (0, 1)), constant_values=1)
