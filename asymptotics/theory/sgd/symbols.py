"""The symbols that SGD adds to those of gradient flow."""

from asymptotics.engine.parsing import symbol
from asymptotics.theory import symbols as flow

rho, rho_c, xi, z = map(symbol, ["rho", "rho_c", "xi", "z"])
COMPUTE, EXAMPLES = symbol("C"), symbol("D")
L_train, L_test = symbol("L_train"), symbol("L_test")

RESERVED = frozenset({"rho", "rho_c", "xi", "z", "C", "D", "L_train", "L_test"})
NOTATION = flow.NOTATION | {
    "p": "p",
    "G": "G",
    "khat": r"\hat{k}",
    "rho_step": r"\rho_\eta",
    "xi_Model": r"\xi^{\mathrm{Model}}_k",
    "xi_Data": r"\xi^{\mathrm{Data}}_k",
}
