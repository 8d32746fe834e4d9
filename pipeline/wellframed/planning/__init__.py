"""What a run has to do: its settings, which rows are out of date, and the slips that it refuses."""
