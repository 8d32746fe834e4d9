"""The review page: a catalogue's crops to judge, compare and overrule. No Ray."""
