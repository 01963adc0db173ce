"""The recogniser that reads words from mouth images."""
