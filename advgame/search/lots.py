"""A word that may repeat is offered in lots of 1, 2, 4, ... copies, which make up any number."""

import numpy as np

LOT_SIZES = 2 ** np.arange(17)
MAX_COPIES = int(LOT_SIZES.sum())
