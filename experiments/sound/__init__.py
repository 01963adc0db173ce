"""Sound in a sitting: the device, its level, and a check of both."""
