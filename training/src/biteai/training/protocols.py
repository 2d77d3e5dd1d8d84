"""The ways to split an archive. The command's help needs these before torch has loaded."""

from typing import Literal

Protocol = Literal["leak-free", "as-published", "augment-then-split"]
SPLIT_SEED = 1337
BALANCED_SIZE = 500
