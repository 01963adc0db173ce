"""Finding the mouth, and cutting steady clips of it."""
