"""Users' words and names in LaTeX, for formulas and fits alike. Whatever they hold, they stay text and compile."""

import re
import unicodedata

__all__ = ["name", "text", "words"]

_LETTERS = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau"
_GREEK = dict(zip("αβγδεζηθικλμνξοπρςστυφχψω", f"{_LETTERS} upsilon phi chi psi omega".split(), strict=True))
_GREEK |= {letter: _GREEK[letter.lower()].capitalize() for letter in "ΓΔΘΛΞΠΣΥΦΨΩ"}
del _GREEK["ο"]  # LaTeX has no omicron
_SIGNS = {"−": "-", "×": r"\times", "·": r"\cdot", "≤": r"\leq", "≥": r"\geq", "≠": r"\neq", "≈": r"\approx"}
_SIGNS |= {"∞": r"\infty", "→": r"\to", "±": r"\pm", "≫": r"\gg", "≪": r"\ll", "ℓ": r"\ell", "µ": r"\mu"}
_MATH = _SIGNS | {letter: "\\" + spelled for letter, spelled in _GREEK.items()}
_MATH |= {mark: f"{{}}_{digit}" for digit, mark in enumerate("₀₁₂₃₄₅₆₇₈₉")}
_MATH |= {mark: f"{{}}^{digit}" for digit, mark in enumerate("⁰¹²³⁴⁵⁶⁷⁸⁹")}
_TEXT = {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "–": "--", "—": "---"}
_TEXT |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "’": "'"}
_TEXT |= {mark: "\\" + mark for mark in "#$%&_{}"}
_NOT_IN_EVERY_FONT = "ÐÞðþ"


def words(source: str) -> str:
    r"""For running text. A character that pdflatex may lack is shown by its code.

    >>> print(words("η=0.1, 5% of a_b"))
    $\eta$=0.1, 5\% of a\_b
    """
    return "".join(map(_character, " ".join(unicodedata.normalize("NFC", source).split())))


def _character(mark: str) -> str:
    if mark in _MATH:
        return f"${_MATH[mark]}$"
    if mark in _TEXT:
        return _TEXT[mark]
    safe = " " <= mark <= "~" or ("À" <= mark <= "ÿ" and mark not in _NOT_IN_EVERY_FONT)
    return mark if safe else f"{{[U+{ord(mark):04X}]}}"


def text(source: str) -> str:
    """The same words, for math mode."""
    return rf"\text{{{words(source)}}}"


def name(source: str) -> str:
    r"""The name of a symbol, for math mode: a letter, Greek or not, or a word, with its subscripts and primes.

    >>> print(*map(name, ["α_1", "lambda", "R02", "L_cross", "lr", "50%"]))
    \alpha_{1} \lambda R_{02} L_{\mathrm{cross}} \mathrm{lr} \text{50\%}
    """
    plain = re.sub("[₀-₉]+", lambda digits: "_" + unicodedata.normalize("NFKC", digits[0]), source)
    found = re.fullmatch(r"([^\W\d_]+)(\d*)((?:_[^\W_]+)*)('*)", plain)
    if found is None:
        return text(source)
    stem, digits, labels, primes = found.groups()
    below = ",".join(_part(label) for label in (digits, *labels.split("_")) if label)
    return _part(stem) + (f"_{{{below}}}" if below else "") + primes


def _part(part: str) -> str:
    if part in _MATH:
        return _MATH[part]
    if part in (*_GREEK.values(), "star", "ell"):
        return "\\" + part
    if not part.isascii():
        return text(part)
    return part if len(part) == 1 or part.isdigit() else rf"\mathrm{{{part}}}"
