"""Reading and writing files and tables, so that nothing is lost or misread."""
