"""The hash by which the record tells whether something has changed."""

import hashlib


def digest(*things: object) -> str:
    return hashlib.sha256(repr(things).encode()).hexdigest()[:32]
