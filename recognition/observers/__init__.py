"""Observers that learn, and the one driver that keeps them from learning what they are asked.

``holdout`` has the driver, and says what an observer is. ``machines`` has observers answer a
study's stimuli, in the folds of ``folds``, after training on ``training_items`` that are made from
the study's ``material``. ``readout`` is the simulated observers' perception. Lucey's Table 1 uses
the driver too.
"""
