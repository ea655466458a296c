"""Squares a shared array in place: square.py cupy|torch DESCRIPTOR"""

import importlib
import json
import sys

from shared_array import opened

library = importlib.import_module(sys.argv[1])

with opened(json.loads(sys.argv[2])) as shared:
    array = library.as_tensor(shared) if sys.argv[1] == "torch" else library.asarray(shared)
    array *= array
