"""Array types, random streams, compiled kernels and statistics that the layers share."""
