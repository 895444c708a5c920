"""What knows species and lesions."""

from leafid import Library as Library
from leafid import Taught as Taught
