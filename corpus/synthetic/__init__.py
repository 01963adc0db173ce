"""A drawn talker, for the demo and the tests."""
