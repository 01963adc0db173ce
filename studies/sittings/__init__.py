"""Running a subject in a booth: the plan, the checks before it, and writing it down."""
