"""The recogniser that reads words from mouth images.

A take's images pass through these modules, which ``back_end`` and ``recogniser`` put together:

1. A coder gives each frame a short vector, its code. That is ``filters`` for the ``best`` preset,
   and ``lucey.features`` for the ``lucey`` preset.
2. In ``best``, ``talkers`` takes away the talker's mean code.
3. If no times are given, ``word_hmms`` finds where the words lie, from ``features`` every 20 ms.
4. Each word is named: by the ``classifier`` in ``best``, and by its HMMs in ``lucey``.

``segments`` marks words among the codes, and samples them at any instant. ``keywords`` says which
sentences a study may hold, and which of their words are asked for. ``training`` and
``transcription`` apply a recogniser to imported clips, and ``lookalikes`` parts the talkers of one
folder for the first. ``storage`` turns a recogniser into arrays for a model file. ``first_best``
is needed only by models that version 0.1.0 stored.
"""
