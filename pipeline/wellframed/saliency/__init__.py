"""Saliency without weights: Greco, La Cascia and Lo Cascio's subject extraction, on GBVS.

channels -> gbvs (with markov) -> refine -> search, then thumbnail. `subjects` stands apart: it
reads subjects off a learned mask.
"""
