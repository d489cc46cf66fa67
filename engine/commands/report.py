"""`brothcast report`: the model report."""

import argparse
from pathlib import Path

from engine.commands.console import Console
from engine.commands.reporting import (
    add_out_argument,
    add_report_options,
    check_out,
    cite_file,
    deliver,
    letterhead_from,
)
from engine.reports.model_report import model_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", type=Path, help="a .bcmodel file")
    add_out_argument(parser)
    add_report_options(parser)


def run(args: argparse.Namespace, console: Console) -> None:
    check_out(args)
    deliver(model_report(cite_file(args.model), letterhead_from(args)), args.out, console)
