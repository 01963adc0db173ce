"""The answer screens, with no display: what keys and clicks do, and where the buttons lie."""
