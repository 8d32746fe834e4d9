"""What the page and the command say about the whole catalogue."""

from wellframed.review.comparison import FAR, Comparison
from wellframed.review.statistics import Sample, Statistics


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def of_catalogue(statistics: Statistics, key_part: str) -> str:
    which = f" whose key contains {key_part!r}" if key_part else ""
    failed = sum(cause.photos for cause in statistics.failures.causes)
    return (
        f"{counted(statistics.photos, 'photo')}{which}: {statistics.worth_a_look:,} worth a look, "
        f"{failed:,} failed."
    )


def of_sample(statistics: Statistics, sample: Sample) -> str:
    if len(sample.keys) == statistics.cropped:
        return "Every photo that has a crop is shown, riskiest first."
    overridden = f", {len(sample.overridden):,} with overrides" if sample.overridden else ""
    return (
        f"This is a sample of {len(sample.keys):,} of the {statistics.cropped:,} cropped photos: "
        f"{len(sample.risky):,} of the riskiest{overridden} and {len(sample.random):,} at random."
    )


def of_trial(statistics: Statistics, shown: int, changes: list[str]) -> str:
    total = statistics.cropped
    photos = f"a random {shown:,} of the {total:,}" if shown < total else "all"
    changed = ", ".join(changes) or "no setting differs from the live ones"
    return f"A trial on {photos} cropped photos: {changed}. Nothing was published."


def of_other_run(shown: int, other: str) -> str:
    which = f" The page shows the {counted(shown, 'photo')} that moved most." if shown else ""
    return f"Compared with {other}.{which}"


def of_comparison(comparison: Comparison) -> str:
    total = comparison.total
    text = (
        f"{total.moved:,} of {counted(total.compared, 'crop')} moved, {total.far:,} of them far "
        f"(an overlap under {1 - FAR:.0%})."
    )
    unmatched = {
        "only in the live run": comparison.only_live,
        "only in the other": comparison.only_other,
        "with other bytes or sizes": comparison.unmatched,
    }
    left_out = ", ".join(f"{counted(n, 'photo')} {words}" for words, n in unmatched.items() if n)
    return f"{text} Not compared: {left_out}." if left_out else text
