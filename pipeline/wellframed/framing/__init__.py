"""Which windows are offered to the scorer, and the rules that a crop must keep."""

# Part of each row's crop fingerprint. Raise it with any change here that moves a box, so that
# `--decide-again` brings the change to existing catalogues.
RULES_REVISION = 1
