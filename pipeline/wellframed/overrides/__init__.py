"""Editors' last word on a crop: their table, its copy in DEST, and what it does to a rendition."""
