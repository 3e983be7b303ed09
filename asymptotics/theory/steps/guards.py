"""What a step needs of the process before it may run."""

from asymptotics.engine.errors import Unsupported
from asymptotics.theory.setting import Setting


def undamped(setting: Setting) -> Setting:
    """Stop a step that needs R → 0, which the balance has to have shown."""
    setting["r-equation"]
    if setting.threshold.damping is not None:
        raise Unsupported(
            f"{setting.threshold.damping} keeps R finite at low frequency, so the loss settles; see 'plateau'"
        )
    return setting


def critical(setting: Setting) -> Setting:
    """Stop a step about the loss if its pole is not at the threshold of the responses."""
    setting["r-equation"]
    if not setting.threshold.critical:
        raise Unsupported("det G does not vanish where R does, so the loss has its own threshold, or none")
    return setting
