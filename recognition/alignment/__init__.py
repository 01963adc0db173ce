"""Word times from a soundtrack and the list that was read: forced alignment with no dictionary.

``recordings`` starts from a talker's files. ``acoustics`` finds the cepstra and the pauses,
``pairing`` says which utterance is which line, ``acoustic_models`` learns the words' sounds, and
``forced`` repeats those two until they agree. ``mismatches`` explains a list that does not fit.
"""
