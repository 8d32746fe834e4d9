"""The names of what wellframed writes. The job writes by them, and listings know its folders."""

POINTER = "current.json"
MANIFESTS = "manifests"
LEASE = "state/lease.json"
OUTPUT_FOLDERS = ("thumbnails", "maps")
REVIEW_LEDGER = ".wellframed-review"  # in a review page's folder

MISSING_VERSION = "(missing)"  # the version of a listed photo that its store says is gone
ID_SEPARATOR = "\0"  # inside a run, between the ids that a list gives one photo
