from .find import PageChip as PageChip
from .find import find_chips as find_chips
from .names import name_chips as name_chips
from .names import split_names as split_names
from .response import MIN_READINGS_TO_JUDGE as MIN_READINGS_TO_JUDGE
from .response import Response as Response
from .response import find_misread as find_misread
from .response import fit_response as fit_response
