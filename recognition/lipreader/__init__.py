"""The recogniser that reads words from mouth images.

A take's images pass through these modules, which ``recogniser`` puts together:

1. A coder gives each frame a short vector, its code. That is ``hog_coder`` for the ``best`` preset
   (with ``hog`` and ``augmentation``), and ``lucey.features`` for the ``lucey`` preset.
2. ``segments`` marks the words and silences among the codes, and samples them at any instant.
3. ``features`` stacks neighbouring codes every 20 ms, and projects them (``lda``).
4. ``back_end`` scores those with word HMMs, and adds the opinion of an MLP (``rescoring``).

``keywords`` says which sentences a study may hold, and which of their words are asked for.
``training`` and ``transcription`` apply a recogniser to imported clips, and ``storage`` turns it
into arrays for a model file.
"""
