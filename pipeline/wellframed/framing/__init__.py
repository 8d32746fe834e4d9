"""The crop rules: what should stay whole, which windows are tried, what each costs, which wins.

`regions` weighs what was detected. `choice.choose` then works on a whole batch of photos, with
`borders`, `whole`, `constraints` (and `focus`), `windows`, `costs` and `losses` as its steps.
"""

# Part of each row's crop fingerprint. Raise it with any change that moves a box or changes a flag,
# so that `--decide-again` brings it to existing catalogues. A test ties it to stored crops.
RULES_REVISION = 5
