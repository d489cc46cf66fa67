"""Rerun the papers' experiments on the example processes, at the papers' sizes."""

import argparse
import time
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits


def experiments():
    """Every other module here is one paper's experiment, with a function `run(seeds)` that prints it."""
    stems = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))
    return {stem.replace("_", "-"): stem for stem in stems if stem != "harness"}


def main():
    modules = experiments()
    parser = argparse.ArgumentParser("python -m tests.benchmarks.papers", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(modules)} (default: all)")
    parser.add_argument("--seeds", type=int, default=5, metavar="N", help="use seeds 0 to N - 1 (default: 5)")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in modules]:
        parser.error(f"There is no experiment {unknown[0]}. Choose from: {', '.join(modules)}.")
    if arguments.seeds < 1:
        parser.error("--seeds must be 1 or more.")
    for name in arguments.names or modules:
        experiment = import_module(f"{__package__}.{modules[name]}")
        print(f"# {name}: {experiment.__doc__.splitlines()[0]}", flush=True)
        started = time.process_time()
        with threadpool_limits(1):
            experiment.run(range(arguments.seeds))
        print(f"\n({time.process_time() - started:.0f} s of CPU)\n", flush=True)


if __name__ == "__main__":
    main()
