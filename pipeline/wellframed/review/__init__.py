"""The review page: a catalogue's crops to judge, compare and override. No Ray."""
