"""Settings that must stand before a library is imported."""

import os

_LONGEST_WAIT = 600  # seconds

# The hub's client hands its timeout to epoll, which overflows on the years that a mirror's settings may ask for.
if int(os.environ.get("HF_HUB_ETAG_TIMEOUT", 0)) > _LONGEST_WAIT:
    os.environ["HF_HUB_ETAG_TIMEOUT"] = str(_LONGEST_WAIT)
