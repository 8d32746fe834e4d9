"""The catalogue job: plan, execute, commit and clean up. Also the check of a finished DEST."""
