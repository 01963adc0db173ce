from .contrasts import Contrast as Contrast
from .contrasts import contrast as contrast
from .scoring import score_trials as score_trials
