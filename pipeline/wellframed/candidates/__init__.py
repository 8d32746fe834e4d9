"""Which windows are offered to the scorer, and the rules that a crop must keep."""
