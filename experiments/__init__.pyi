from .orders import choose_list as choose_list
from .orders import count_lists as count_lists
from .orders import trial_order as trial_order
from .settings import SittingSettings as SittingSettings
from .trials import Trial as Trial
