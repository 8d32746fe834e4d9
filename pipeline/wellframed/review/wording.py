"""What the page and the command say about the whole catalogue."""

from wellframed.review.moves import FAR, Moves
from wellframed.review.survey import Survey


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def of_survey(survey: Survey, key_part: str) -> str:
    which = f" whose key contains {key_part!r}" if key_part else ""
    failed = sum(cause.photos for cause in survey.failures.causes)
    return (
        f"{counted(survey.photos, 'photo')}{which}: {survey.risky:,} worth a look, "
        f"{failed:,} failed."
    )


def of_sample(survey: Survey, riskiest: int, shown: int) -> str:
    if shown == survey.cropped:
        return "Every photo that has a crop is shown, riskiest first."
    return (
        f"This is a sample of {shown:,} of the {survey.cropped:,} cropped photos: {riskiest:,} of "
        f"the riskiest, taken from each reason in turn, and {shown - riskiest:,} others at random."
    )


def of_trial(survey: Survey, shown: int, changes: list[str]) -> str:
    photos = f"a random {shown:,} of the {survey.cropped:,}" if shown < survey.cropped else "all"
    changed = ", ".join(changes) or "no setting differs from the live ones"
    return f"A trial on {photos} cropped photos: {changed}. Nothing was published."


def of_largest(shown: int, other: str) -> str:
    which = f" The page shows the {counted(shown, 'photo')} that moved most." if shown else ""
    return f"Compared with {other}.{which}"


def of_moves(moves: Moves) -> str:
    total = moves.total
    text = (
        f"{total.moved:,} of {counted(total.compared, 'crop')} moved, {total.far:,} of them far "
        f"(an overlap under {1 - FAR:.0%})."
    )
    apart = {
        "only in the live run": moves.only_live,
        "only in the other": moves.only_other,
        "with other bytes or sizes": moves.unmatched,
    }
    left_out = ", ".join(f"{counted(n, 'photo')} {words}" for words, n in apart.items() if n)
    return f"{text} Not compared: {left_out}." if left_out else text
