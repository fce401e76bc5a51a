"""Code for (..., D) that works for only one number of leading axes."""

from dataclasses import replace

from normlab import Check, Failed, Trial, Verdict


def any_axes(usual: Check, others: Check) -> Check:
    """The second check, whose inputs differ from the first's only in their number of axes."""

    def run(t: Trial) -> None:
        try:
            others.run(t)
        except Failed as fault:
            try:
                usual.run(t)
            except Verdict:
                raise fault from None
            fault.mistakes = ("fixed-axes",)
            raise

    title = "it works for any number of leading axes"
    return replace(others, name="any_axes", title=title, run=run, weight=2)
