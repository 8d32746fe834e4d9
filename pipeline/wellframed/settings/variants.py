"""A size as the config file gives it: with its variants, and the photos that it is for."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import Field, field_validator

from wellframed.settings.rendition import CROP_FIELDS, Format, Rendition, format_as_typed

_SCALED_NAME = re.compile(r"(.+)@\d+(\.\d+)?x")


class SizeSettings(Rendition):
    """One output size, and the variants that share its crop."""

    scales: tuple[Annotated[float, Field(gt=0, le=16)], ...] = Field(default=(), max_length=16)
    """Each scale other than 1 adds a variant named like `card@2x`."""
    formats: tuple[Format, ...] = ()
    """Each format other than the size's own adds a variant named like `card.webp`."""
    include: tuple[str, ...] = ()
    """Glob patterns of keys. If there are any, only the photos that match one get this size."""
    exclude: tuple[str, ...] = ()
    """Glob patterns of keys that do not get this size."""
    where: dict[str, tuple[str, ...]] = Field(default={})
    """By a list's column, the values for which a photo gets this size."""

    @field_validator("formats", mode="before")
    @classmethod
    def _formats_as_typed(cls, names: Any) -> Any:
        return [*map(format_as_typed, names)] if isinstance(names, list | tuple) else names

    @field_validator("where", mode="before")
    @classmethod
    def _values_as_text(cls, columns: Any) -> Any:
        def texts(values: Any) -> list[str]:
            return [*map(str, values if isinstance(values, list | tuple) else [values])]

        if not isinstance(columns, dict):
            return columns
        return {name: texts(values) for name, values in columns.items()}

    @property
    def is_conditional(self) -> bool:
        return bool(self.include or self.exclude or self.where)


class Output(NamedTuple):
    """What one manifest row of a photo is made to."""

    rendition: Rendition
    base: str  # the size whose crop it shows, which is itself unless it is a variant
    size: str  # the entry of the settings that gives it


def expand(sizes: Mapping[str, SizeSettings]) -> dict[str, Output]:
    """Every size with its variants, by name."""
    outputs: dict[str, Output] = {}
    for name, size in sizes.items():
        base = _base_of(name, sizes)
        values = size.model_dump(include=set(Rendition.model_fields))
        own = Rendition(**values | sizes[base].model_dump(include=CROP_FIELDS))
        first = size.format if size.format in size.formats or not size.formats else size.formats[0]
        for scale in dict.fromkeys([1, *size.scales]):
            for file_format in dict.fromkeys([first, *size.formats]):
                variant = name + (f"@{scale:g}x" if scale != 1 else "")
                variant += f".{file_format}" if file_format != first else ""
                if variant in outputs:
                    raise ValueError(f"two sizes or variants are named {variant!r}")
                rendition = own.scaled(scale).model_copy(update={"format": file_format})
                outputs[variant] = Output(rendition, base, name)
    return outputs


def _base_of(name: str, sizes: Mapping[str, SizeSettings]) -> str:
    """`card@2x` is a variant of `card` if there is such a size, and their ratios agree."""
    scaled = _SCALED_NAME.fullmatch(name)
    if scaled and scaled[1] in sizes and sizes[name].has_ratio_of(sizes[scaled[1]]):
        return _base_of(scaled[1], sizes)
    return name
