from .arrangement import layout_of as layout_of
from .cards import built_in_references as built_in_references
from .cards import card_reference as card_reference
from .cards import colorchecker_reference as colorchecker_reference
from .find import find_card as find_card
from .find import read_chart as read_chart
from .picture import draw_sampling as draw_sampling
from .reading import FoundChart as FoundChart
