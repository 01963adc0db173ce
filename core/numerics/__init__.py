"""Array types, random streams, compiled kernels, statistics and speed, for all the layers."""
