"""The steps that a photo goes through: read, decode, infer, render and write.

Each is a `Stage`, which takes work items and fills in more of them. None knows where it runs.
"""
