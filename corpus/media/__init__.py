"""Video and sound from any recording, upright and on one clock."""
