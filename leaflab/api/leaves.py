"""Species libraries, and lesion models from `teach`."""

from leafid import Library as Library
from leafid import Taught as Taught
