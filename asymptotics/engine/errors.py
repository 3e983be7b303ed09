"""Well-formed requests that have no answer. Malformed ones raise a plain ValueError."""


class Unsupported(ValueError):
    """The request makes sense, but no method here is known to be right for it."""


class OutOfTime(Unsupported):
    """The request was stopped at the limit on time."""


class Divergent(ValueError):
    """The sum is infinite, or the minimum is never reached."""


class Contradictory(ValueError):
    """No values of the parameters meet all the conditions."""
