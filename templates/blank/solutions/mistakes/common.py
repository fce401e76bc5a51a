"""Mistakes to name. The checks catch a bug whether or not it is here."""

from normlab import Mistake, step

MISTAKES = [
    Mistake(
        "root-omitted",
        "the columns are divided by their variance",
        "If x is in metres, what are the units of your result?",
        step("standardise", std="np.mean(centred**2, axis=0)"),
    )
]
