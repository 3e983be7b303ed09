"""The two ways in which a valid request can fail. Bad input raises ValueError."""


class Diverged(ArithmeticError):
    """The learning rate is unstable: the mean loss grows exponentially."""


class NotConverged(ArithmeticError):
    """The estimated error is larger than the tolerance asked for."""
