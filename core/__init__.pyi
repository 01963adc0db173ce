from . import analysis as analysis
from . import coding as coding
from . import conditions as conditions
from . import corpus as corpus
from . import errors as errors
from . import experiments as experiments
from . import parallel as parallel
from . import recognition as recognition
from . import response_sets as response_sets
from . import stimuli as stimuli
from . import study as study
from . import vocabulary as vocabulary
from .errors import InputError as InputError
from .study import Study as Study

__version__: str
