"""`python -m training [MODEL...]` fits the named models, or all of them, into the source tree."""

import argparse
from importlib import import_module
from pathlib import Path

MODELS = sorted(recipe.parent.name for recipe in Path(__file__).parent.glob("*/recipe.py"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("models", nargs="*", metavar="MODEL", help=", ".join(MODELS))
    chosen = parser.parse_args().models or MODELS
    if unknown := sorted(set(chosen) - set(MODELS)):
        parser.error(f"There is no model named {', '.join(unknown)}. Choose from {', '.join(MODELS)}.")
    for name in chosen:
        print(f"Fitting {name}", flush=True)
        import_module(f"training.{name}.recipe").main()


if __name__ == "__main__":
    main()
