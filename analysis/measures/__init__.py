"""What is measured from scored trials."""
