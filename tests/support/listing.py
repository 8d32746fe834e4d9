"""Listings as plain Python values."""

from wellframed.sources import PHOTO_SCHEMA, ListingCounts


def list_source(source, limit=None):
    """Each photo's row by its key, and the counts."""
    counts = ListingCounts()
    batches = list(source.photos(counts, limit))
    assert all(batch.schema == PHOTO_SCHEMA for batch in batches)
    rows = {row["key"]: row for batch in batches for row in batch.to_pylist()}
    assert len(rows) == sum(map(len, batches)), "a key came twice"
    return rows, counts


def list_keys(store, folder="", **options):
    batches = store.list(folder, **options)
    return sorted(key for batch in batches for key in batch["key"].to_pylist())
