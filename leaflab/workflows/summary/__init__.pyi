from .folder import summarise as summarise
from .groups import GroupMean as GroupMean
from .groups import Replicate as Replicate
from .groups import find_replicates as find_replicates
from .methods import Provenance as Provenance
from .study import StudySummary as StudySummary
from .study import summarise_samples as summarise_samples
