"""The sound of a stimulus: the talker's speech, a noise, and their mixture."""
