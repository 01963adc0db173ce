from .direct import DirectEstimator as DirectEstimator
