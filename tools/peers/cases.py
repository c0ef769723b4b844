"""Writes other tools' int8 files as FOLDER/GROUP/NAME/, each with an input and its answer."""

import argparse
import logging
import warnings
from pathlib import Path

import nncf

from dynamic_cases import write_dynamic_cases
from model_cases import write_model_cases
from module_cases import write_module_cases

GROUPS = {
    "modules": write_module_cases,
    "dynamic": write_dynamic_cases,
    "models": write_model_cases,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--groups", nargs="+", choices=list(GROUPS), default=list(GROUPS))
    args = parser.parse_args()
    # The producers repeat their advice and deprecation notices for every case.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    nncf.disable_logging()
    for name in args.groups:
        GROUPS[name](args.folder / name)


if __name__ == "__main__":
    main()
