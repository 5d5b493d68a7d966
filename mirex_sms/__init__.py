"""Symbolic melodic similarity: find a tune and its variants, in any key or tempo.

>>> import mirex_sms as sms
>>> tunes = sms.Collection.open("tunes/")
>>> hits = tunes.search(sms.read("query.mid")[0], k=10)
"""

import lazy_loader

__version__ = "0.2.0"

# Names load on first use, so that `mirex-sms --help` pays for neither NumPy nor Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
