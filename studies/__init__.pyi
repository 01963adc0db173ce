from .folder import Study as Study
