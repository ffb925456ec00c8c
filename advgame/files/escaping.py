"""Keeping users' text as text on a terminal."""

import re

# Controls, line and paragraph separators, direction overrides, and lone surrogates.
_UNSAFE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)


def escape_terminal(text: object) -> str:
    r"""`text` on one line, with the characters that steer a terminal spelled out.

    Give the result to Rich as `Text`, or with markup off.

    >>> print(escape_terminal("\x1b[2Jfree\nmoney"))
    \x1b[2Jfree\nmoney
    """
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text))
