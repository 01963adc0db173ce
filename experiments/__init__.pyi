from .orders import choose_list as choose_list
from .orders import count_lists as count_lists
from .orders import trial_order as trial_order
from .settings import DisplaySettings as DisplaySettings
from .settings import SittingSettings as SittingSettings
from .settings import TextSettings as TextSettings
from .trials import Trial as Trial
