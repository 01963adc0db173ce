"""Lucey, Sridharan and Chandran (2000): direct estimation of lip contours, and their Table 1.

The method is in ``mixture`` and ``direct`` (the mapping), ``eigencontours`` and ``features``.
``evaluation`` repeats the paper's comparison: it divides ``examples`` by ``protocols``, answers
them with each row of ``table1``, and tests the differences in ``comparisons``. ``report`` and
``figures`` show the result. ``paper`` holds the paper's own numbers. ``sampling`` chooses the
tokens that a recogniser has tracked.
"""
