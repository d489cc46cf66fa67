"""brothcast methods"""

import argparse

from engine.commands.console import Console
from engine.methods.method import Method
from engine.methods.table import METHODS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--settings", action="store_true", help="also list what --set takes")


def run(args: argparse.Namespace, console: Console) -> None:
    rows: dict[str, list[Method]] = {}
    for method in METHODS:
        rows.setdefault(method.id, []).append(method)
    width = max(map(len, rows))
    for method_id, methods in rows.items():
        jobs = ", ".join("final" if method.final else "now" for method in methods)
        console.say(f"{method_id:{width}}  {jobs:10}  {methods[0].summary}")
        for method in methods if args.settings else ():
            _list_settings(method, console)


def _list_settings(method: Method, console: Console) -> None:
    for setting in method.settings:
        default = "tuned" if setting.default is None else setting.default
        name = setting.name + " (with --final)" * method.final
        console.say(f"    {name}: {setting.allowed}; default {default}. {setting.help}")
