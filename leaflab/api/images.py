"""Pictures, and the errors that every function raises."""

from imaging import WAVELENGTHS as WAVELENGTHS
from imaging import Image as Image
from imaging import InputError as InputError
from imaging import LeaflabError as LeaflabError
from imaging import Scale as Scale
from imaging import read_image as read_image
