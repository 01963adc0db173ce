"""Finding the talker's face with MediaPipe's two networks, and following it."""
