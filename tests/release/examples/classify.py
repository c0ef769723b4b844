"""Classifies one frame. Usage: PYTHONPATH=lib python3 classify.py FRAME.raw"""

import sys

import classifier
import numpy as np

with classifier.Model() as network:
    shape = network.description["inputs"][0]["shape"]
    [scores] = network.run(np.fromfile(sys.argv[1], np.uint8).reshape(shape))
print("class", scores.argmax())
