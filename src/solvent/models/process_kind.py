"""What kind of process this is. The daemon can import this without loading any more of the package."""

import threading

STAYS_SMALL = threading.Event()
"""While it is set, model calls are made in a child process. See `client_process`."""
