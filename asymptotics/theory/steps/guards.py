"""What a step needs of the process before it may run."""

from asymptotics.theory.setting import Obstacle, Setting
from asymptotics.theory.symbols import p, s1


def undamped(setting: Setting) -> Setting:
    """Stop a step that needs R → 0, which the balance has to have shown."""
    setting["r-equation"]
    if setting.threshold.damped:
        cause = setting.closure.damping or "the decay"
        raise Obstacle(f"{cause} keeps R finite at low frequency, so the loss settles; see 'plateau'")
    setting.threshold.order  # noqa: B018 (it refuses powers of p that cannot be put in order)
    return setting


def unfiltered(setting: Setting) -> Setting:
    """Stop a step about the loss in time unless the target and the labels stand still, and only Θ moves the model."""
    if not setting.closure.loss(False).has(s1):
        raise Obstacle("the target never enters the loss; v0 starts at w, so write p (v0 - w) for its derivative")
    if any(setting.closure.loss(cross).has(p) for cross in (False, True)):
        raise Obstacle(
            "the target or a noise passes through a filter of its own; "
            "if a term is meant to act on the trained weights, write v0 - w for v0 in it"
        )
    return setting


def growing(setting: Setting) -> Setting:
    """All that the laws of the threshold need."""
    return unfiltered(critical(undamped(setting)))


def critical(setting: Setting) -> Setting:
    """Stop a step about the loss if its pole is not at the threshold of the responses."""
    setting["r-equation"]
    if not setting.threshold.critical:
        raise Obstacle("det G does not vanish where R does, so the loss has its own threshold, or none")
    return setting
