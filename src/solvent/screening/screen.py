"""TRANSITION."""

from solvent.screening.honesty import require_honest  # noqa: F401
from solvent.screening.leaks import LARGEST_UNPACKED, require_clean_file, require_no_secrets  # noqa: F401
from solvent.screening.placeholders import require_no_placeholders  # noqa: F401
from solvent.screening.repeats import remember, require_fresh  # noqa: F401
