from .direct import DirectEstimator as DirectEstimator
from .baum_welch import fit_word_models as fit_word_models
from .decoding import Decoder as Decoder
from .decoding import Grammar as Grammar
from .hmm import HMMClassifier as HMMClassifier
from .sequences import add_deltas as add_deltas
from .sequences import resample as resample
from .word_models import WordModels as WordModels
