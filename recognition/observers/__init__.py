"""Observers that learn, and the one driver that keeps them from learning what they are asked.

``holdout`` has the driver, and says what an observer is. ``machines`` has observers answer a
study's stimuli, in the folds of ``folds``, after training on ``training_items`` that are made from
the study's ``material``. Ours are the eye and ear of ``senses``, joined by ``weights``, and users'
come through ``user_models``. ``readout`` is what simulated observers see. Lucey's Table 1 uses the
driver too.
"""
