import numpy as np
import pytest
from scipy.io import wavfile

from eigenlips.storage.wav import write_wav


@pytest.mark.parametrize("shape", [(6,), (3, 2)])
def test_samples_are_rounded_and_clipped(tmp_path, shape):
    sound = np.array([0, 0.9 / 32767, -0.9 / 32767, 1, 1.5, -7]).reshape(shape)
    write_wav(tmp_path / "new" / "a.wav", sound, 8000)
    rate, samples = wavfile.read(tmp_path / "new" / "a.wav")
    assert (rate, samples.shape) == (8000, shape)
    assert samples.ravel().tolist() == [0, 1, -1, 32767, 32767, -32767]
