"""A folder for a paper's readers: a study's trials and analysis, and nothing private."""
