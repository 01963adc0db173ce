"""Everything that needs a display: the window, its screens, keys and timing."""
