"""Lip contours from video."""
