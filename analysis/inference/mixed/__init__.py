"""The binomial mixed model that stands beside the quasi-F."""
