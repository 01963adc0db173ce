from .folder import Study as Study
from .creating import init as init
from .progress import status as status
from .steps import build as build
from .steps import run_step as run_step
