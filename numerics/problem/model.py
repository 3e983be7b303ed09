"""The random feature model and its data set."""

from dataclasses import KW_ONLY, dataclass

from numerics.problem.layout import AnySpectrum
from numerics.problem.spectra import LARGEST
from numerics.validation import number, switch


@dataclass(frozen=True)
class Model:
    """f = wᵀAψ/N with N = `width` random features, trained on P = `data` examples with label noise σ = `noise_std`.

    The solvers take any real sizes, and `math.inf`. The members of an ensemble have their own A and share the
    examples; with `shared_noise=False` each also draws its own label noise (appendix C.2).
    """

    spectrum: AnySpectrum
    width: float
    data: float
    noise_std: float = 0.0
    _: KW_ONLY
    shared_noise: bool = True

    def __post_init__(self) -> None:
        if not isinstance(self.spectrum, AnySpectrum):
            raise ValueError(
                f"spectrum must be a PowerLaw, a Spectrum or a FunctionSpectrum, got {type(self.spectrum).__name__}"
            )
        object.__setattr__(self, "width", number("width", self.width, least=1, infinite=True))
        object.__setattr__(self, "data", number("data", self.data, least=1, infinite=True))
        object.__setattr__(self, "noise_std", number("noise_std", self.noise_std, least=0))
        object.__setattr__(self, "shared_noise", switch("shared_noise", self.shared_noise))
        if self.noise_std > LARGEST:
            raise ValueError(f"noise_std must be at most {LARGEST:g}, got {self.noise_std:g}; rescale the labels")
