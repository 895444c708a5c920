from .compare import Comparison as Comparison
from .compare import compare_methods as compare_methods
from .plan import Variant as Variant
from .plan import plan_variants as plan_variants
from .ranking import Row as Row
from .segment import Segmented as Segmented
from .segment import segment_images as segment_images
