"""The parts that only the ``best`` models of version 0.1.0 have, so that those still read.

Nothing here is trained any more. Such a model codes frames by HOG (``hog``), and adds an MLP's
opinion to its HMMs' (``rescoring``).
"""
