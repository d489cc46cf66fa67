"""`brothcast self-test`: whether this installation gives known answers."""

import argparse
from pathlib import Path

from engine.commands.console import Console
from engine.commands.self_check.record import check_destination, save_record
from engine.commands.self_check.running import self_test


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="FILE", type=Path, help="also save the record, as a .txt file")


def run(args: argparse.Namespace, console: Console) -> int:
    if args.out:
        check_destination(args.out)
    record = self_test(console.write_pdf, console.progress)
    console.say(str(record))
    if args.out:
        save_record(record, args.out)
    return 0 if record.passed else 1
