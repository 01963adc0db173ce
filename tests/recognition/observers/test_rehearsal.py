from eigenlips.recognition.hmm import decoding, trellis
from eigenlips.recognition.observers.rehearsal import rehearse


def test_a_rehearsal_reaches_the_kernels_of_training_and_of_decoding(monkeypatch):
    reached = set()

    def watch(module, name):
        kernel = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given: reached.add(name) or kernel(*given))

    watch(trellis, "_sweep")
    watch(decoding, "_viterbi")
    rehearse()
    assert reached == {"_sweep", "_viterbi"}
