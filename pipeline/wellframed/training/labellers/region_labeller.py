"""Complete a photo's labels with the labellers'. Their raw outputs are cached."""

import functools
import hashlib
from collections.abc import Callable

from wellframed.boxes import Floats, Pixels, Size, frame
from wellframed.labels.example import ANIMAL_HEAD, FACE, TEXT, Example, PeopleLabels, RegionLabels
from wellframed.network.architecture import Architecture
from wellframed.storage import read_file
from wellframed.training.cache import Cache
from wellframed.training.labellers import owl
from wellframed.training.labellers.owl_labels import PROMPTS, Logits, owl_animal_heads, owl_people
from wellframed.training.labellers.text_detector import TextDetector, text_lines
from wellframed.training.recipe import Recipe

TEXT_VIEW = Architecture(view_side=320)  # a little larger than the network's own view

Decode = Callable[[Size], Pixels]  # the photo at a size


class RegionLabeller:
    """A model is loaded only when the cache lacks one of its outputs."""

    def __init__(self, recipe: Recipe, cache: Cache, device: str) -> None:
        self._recipe, self._cache, self._device = recipe, cache, device

    def __call__(
        self, example: Example, checksum: str, decode: Decode
    ) -> tuple[PeopleLabels | None, dict[str, RegionLabels]]:
        """Model labels for the people and for each kind of region that the photo has none for."""
        people, regions = None, {}
        if self._recipe.text_labeller and TEXT not in example.regions:
            regions[TEXT] = self._text(example.size, checksum, decode)
        if FACE in example.regions:
            regions[ANIMAL_HEAD] = RegionLabels()  # such data sets show hardly any animals
        elif self._recipe.head_labeller and not example.people:
            # It is the slowest labeller, so it is kept for photos whose people have no labels.
            boxes, logits = self._candidates(example.size, checksum, decode)
            people = owl_people(boxes, logits)
            regions[ANIMAL_HEAD] = owl_animal_heads(boxes, logits)
        return people, regions

    def _text(self, size: Size, checksum: str, decode: Decode) -> RegionLabels:
        view = TEXT_VIEW.view_size(size)
        inputs = [checksum, self._text_graph[1], view]
        key = self._cache.get_or_compute("text", inputs, lambda: [self._detect_text(decode(view))])
        return text_lines(self._cache.read(key)[0], size)

    def _candidates(self, size: Size, checksum: str, decode: Decode) -> tuple[Floats, Logits]:
        key = self._cache.get_or_compute(
            "owl",
            [checksum, self._recipe.head_labeller, owl.SIDE],
            lambda: self._owl.embed_photo(decode((owl.SIDE, owl.SIDE))),
        )
        boxes, embeddings = self._cache.read(key)
        logits = self._prompts @ embeddings.astype(self._prompts.dtype).T
        return boxes * frame(size), dict(zip(PROMPTS, logits, strict=True))

    @functools.cached_property
    def _prompts(self) -> Floats:
        inputs = [self._recipe.head_labeller, PROMPTS]
        key = self._cache.get_or_compute("owl", inputs, lambda: [self._owl.embed_prompts(PROMPTS)])
        return self._cache.read(key)[0]

    @functools.cached_property
    def _owl(self) -> owl.Owl:
        assert self._recipe.head_labeller is not None
        bfloat16 = self._recipe.uses_bfloat16(self._device)
        return owl.Owl(self._recipe.head_labeller, self._device, bfloat16)

    @functools.cached_property
    def _text_graph(self) -> tuple[bytes, str]:
        """The file and its digest."""
        assert self._recipe.text_labeller is not None
        graph = read_file(self._recipe.text_labeller)
        return graph, hashlib.sha256(graph).hexdigest()

    @functools.cached_property
    def _detect_text(self) -> TextDetector:
        return TextDetector(self._text_graph[0], self._recipe.threads)
