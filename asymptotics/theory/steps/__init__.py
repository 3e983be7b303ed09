"""Every step of the derivation, one file a section. Each is computed from the process; none is typed in.

Read them in the order of `SECTIONS`. `guards` holds the conditions that several of them share.
"""

from asymptotics.theory.steps import (
    closure,
    crossover,
    decay,
    early,
    ensembles,
    late_time,
    off_threshold,
    reduction,
    scaling_form,
    stopping,
    threshold,
)

SECTIONS = {
    "The closure": closure.STEPS,
    "The threshold": [*reduction.STEPS, *threshold.STEPS],
    "The loss in time": [*early.STEPS, *late_time.STEPS],
    "When to stop": stopping.STEPS,
    "Off the threshold": off_threshold.STEPS,
    "Weight decay": decay.STEPS,
    "The crossover": crossover.STEPS,
    "The scaling form": scaling_form.STEPS,
    "Ensemble against width": ensembles.STEPS,
}
STEPS = {step.id: step for section in SECTIONS.values() for step in section}
