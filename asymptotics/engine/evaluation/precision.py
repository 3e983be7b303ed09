"""The engine's own mpmath context. Its precision is nobody else's, and nobody else's precision reaches it."""

import mpmath

mp = mpmath.MPContext()
mp._mp = mp  # mpmath's ζ looks for its multiple-precision context here
