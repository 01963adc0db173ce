from .basis import Eigenlips as Eigenlips
from .coder import PCACoder as PCACoder
from .fitting import fit_eigenlips as fit_eigenlips
from .images import Reduction as Reduction
from .images import block_average as block_average
from .images import fit_grey_range as fit_grey_range
from .images import stretch_contrast as stretch_contrast
from .images import to_grey as to_grey
