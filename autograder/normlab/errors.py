"""The one exception that the command line shows without a traceback."""

from collections.abc import Collection

LONGEST_LIST = 40


class UserError(Exception):
    """Something that the user can put right. The message says what, and how."""


def require_known(name: str, valid: Collection[str], kind: str) -> None:
    """Raise UserError, with the nearest valid name, unless this is one."""
    if name in valid:
        return
    from difflib import get_close_matches

    if not valid:
        raise UserError(f"there is no {kind} called {name!r}: this kit has no {kind}s.")
    (nearest,) = get_close_matches(name.lower(), valid, n=1, cutoff=0)
    if len(valid) > LONGEST_LIST:
        choices = f"`normlab list {kind}s` shows them all."
    else:
        choices = f"The {kind}s are: {', '.join(valid)}."
    raise UserError(f"there is no {kind} called {name!r}. The nearest is {nearest!r}.\n{choices}")
