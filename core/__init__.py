"""How much of a talking mouth can be thrown away before people, or a machine, stop reading it?

Begin with `Study`. Each layer, such as ``eigenlips.coding``, loads when it is first used.
"""

import lazy_loader

__version__ = "0.1.0"

# The public names stand in __init__.pyi, and each loads when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
