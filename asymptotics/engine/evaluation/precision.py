"""The engine's own mpmath context. Its precision is nobody else's, and nobody else's precision reaches it."""

import mpmath

mp = mpmath.mp
