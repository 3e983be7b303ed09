"""`verify`: derive each claim, measure it, and judge it."""

from collections.abc import Iterable, Mapping

from threadpoolctl import threadpool_limits

import numerics as nm
from asymptotics.claims.claim import Claim
from asymptotics.claims.judging import Judge
from asymptotics.claims.ledger import Ledger
from asymptotics.claims.subject import Subject
from asymptotics.engine.errors import Unsupported
from asymptotics.engine.parsing import Formula
from asymptotics.theory.derivation import AnyProcess, flow_of, read_values
from asymptotics.theory.process import gradient_flow, parameters
from asymptotics.theory.setting import Unavailable
from numerics.io.progress import track
from numerics.validation import number

LARGEST_A, LARGEST_B = 30, 12


def verify(
    a: float = 2,
    b: float = 1.5,
    noise_std: float = 0,
    claims: Iterable[str | Claim] | str | Claim | None = None,
    *,
    full: bool = False,
    process: AnyProcess | None = None,
    values: Mapping[str, Formula] | None = None,
) -> Ledger:
    """Derive, measure and judge the laws of a process: by default the paper's, with λ_k = k^-b and λ_k w_k² = k^-a.

    `values` gives a number for each parameter of your own process. `claims` lists ids and `Claim`s of your own; by
    default it is the whole ledger, less the claims that cannot be derived, which are listed as `skipped`. With `full`,
    the simulator is a witness too, and so are the solvers of SGD for the paper's process.

    >>> verify(a=3.5, claims=["width-N"])["width-N"]
    width-N: corrected (stated -2.500, derived -1.500, measured -1.500 ± < 0.001)
    """
    judge = Judge(_subject(gradient_flow() if process is None else process, a, b, noise_std, values), full)
    if claims is None:
        asked, skipped = _derivable(judge)
    else:
        asked, skipped = [claims] if isinstance(claims, str | Claim) else list(claims), {}
    chosen = [claim if isinstance(claim, Claim) else judge.find(claim) for claim in asked]
    with threadpool_limits(1):  # the matrices are small, and threads only contend
        entries = [
            judge.own(claim) if isinstance(claim, Claim) else judge.listed(claim) for claim in track(chosen, "claims")
        ]
    subject = judge.subject
    solved = any(not (isinstance(claim, Claim) and claim.measure) for claim in chosen)
    return Ledger(subject.a, subject.b, subject.noise_std, entries, skipped, subject.notes if solved else (), subject)


def _subject(
    process: AnyProcess, a: float, b: float, noise_std: float, values: Mapping[str, Formula] | None
) -> Subject:
    own = read_values(process, values)
    if missing := sorted(map(str, parameters(flow_of(process)) - set(own))):
        raise ValueError(f"a measurement needs numbers; give the process a value for {' and '.join(missing)}")
    a, b = number("a", a), number("b", b)
    if process == gradient_flow():
        nm.PowerLaw(a, b)
    if a > LARGEST_A or b > LARGEST_B:
        raise ValueError(f"the witnesses reach a ≤ {LARGEST_A} and b ≤ {LARGEST_B}; past that, use derive")
    numbers = {name.name: float(value) for name, value in own.items()}
    return Subject(process, a, b, number("noise_std", noise_std, least=0), numbers)


def _derivable(judge: Judge) -> tuple[list[str | Claim], dict[str, str]]:
    """The ids that the derivation reaches, and the reason for each of the others."""
    reached: list[str | Claim] = []
    skipped = {}
    for listed in track(judge.subject.catalogue.values(), "deriving"):
        try:
            judge.result(listed)
            reached.append(listed.id)
        except Unavailable as error:
            skipped[listed.id] = error.cause
    if not reached:
        raise Unsupported(f"no law can be derived: {next(iter(skipped.values()), 'this process has no claims')}")
    return reached, skipped
