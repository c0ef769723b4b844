"""Prints what `quantc quantize` takes as --calib for a model, which it may first have to write."""

import argparse
from pathlib import Path

from feeds import samples_for

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", type=Path)
parser.add_argument("photographs", type=Path)
parser.add_argument("count", type=int)
parser.add_argument("work", type=Path)
print(samples_for(**vars(parser.parse_args())))
