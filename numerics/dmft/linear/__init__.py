"""Any linear dynamics. They are gradient flow with 1/Θ(p) in place of p + γ, so only the way back to time is new.

Read `motion` (which way suits which times), then `ringing` (the way for modes that still oscillate) with `bromwich`
(one mode's curve), and `losses` (the solver). Whether the dynamics are stable is in `numerics.problem.locus`.
"""
