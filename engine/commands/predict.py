"""`brothcast predict`: a model over batches, as predictions or as the batch report."""

import argparse
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from engine.batch import Batch, find_name, name_key
from engine.commands.console import Console
from engine.commands.reading import add_data_arguments, load_batches
from engine.commands.reporting import (
    add_out_argument,
    add_report_options,
    check_out,
    cite_file,
    deliver,
    letterhead_from,
)
from engine.errors import InputError
from engine.model.checks import Checks
from engine.model.model import Model
from engine.quantities import amount, number
from engine.reports.batch_report import report_of
from engine.reports.document import counted
from engine.reports.events import Specification
from engine.reports.outcome import Outcome, Request, run_batches
from engine.reports.record import Cited, model_notices
from engine.validation.scores import score


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", type=Path, help="a .bcmodel file")
    add_data_arguments(parser, lab_required=False)
    add_out_argument(parser)
    add = parser.add_argument
    add_batch_options(add)
    add(
        "--harvest-model",
        metavar="MODEL",
        type=Path,
        help="adds this final-value model's forecast to a report",
    )
    add("--spec-low", metavar="VALUE", type=_number, help="a report warns of a final value below this")
    add("--spec-high", metavar="VALUE", type=_number, help="a report warns of a final value above this")
    add_report_options(parser)


def add_batch_options(add: Callable[..., object]) -> None:
    add("--batches", metavar="NAME", nargs="+", action="extend", help="only these batches")
    add(
        "--lab-feedback",
        metavar="HOURS",
        type=_hours,
        help="each assay corrects the predictions from this long after it was drawn",
    )


def run(args: argparse.Namespace, console: Console) -> None:
    if args.lab_feedback is not None and not args.lab:
        raise InputError("--lab-feedback has no assays to feed back. Give them with --lab FILE.")
    check_out(args)
    letterhead, cited = letterhead_from(args), cite_file(args.model)
    request = Request(cited, args.lab_feedback, _companion(args, cited.model), _specification(args))
    outcomes = run_batches(
        request, chosen_batches(load_batches(args, console), args.batches), console.progress
    )
    deliver(report_of(request, outcomes, letterhead), args.out, console)
    for warning in _warnings(cited.model, outcomes):
        console.warn(warning)
    if args.lab:
        console.say("\n".join([*_scores(cited.model, outcomes), *_unscored(cited.model, outcomes)]))


def chosen_batches(batches: Sequence[Batch], wanted: Sequence[str] | None) -> list[Batch]:
    by_name = {batch.name: batch for batch in batches}
    names = [find_name(name, list(by_name), "batch") for name in wanted] if wanted else by_name
    return [by_name[name] for name in dict.fromkeys(names)]


def _companion(args: argparse.Namespace, model: Model) -> Cited | None:
    if args.harvest_model is None:
        return None
    if model.recipe.final:
        raise InputError(f"{args.model} forecasts the final value itself. Leave out --harvest-model.")
    cited = cite_file(args.harvest_model)
    if not cited.model.recipe.final or name_key(cited.model.recipe.quality) != name_key(model.recipe.quality):
        raise InputError(
            f"{args.harvest_model} does not forecast the final {model.recipe.quality}. "
            "Give --harvest-model a model of that quality, trained with --final."
        )
    return cited


def _specification(args: argparse.Namespace) -> Specification | None:
    low, high = args.spec_low, args.spec_high
    if low is not None and high is not None and low > high:
        raise InputError(f"--spec-low {low:g} is above --spec-high {high:g}. Swap them.")
    return None if low is None and high is None else Specification(low, high)


def _warnings(model: Model, outcomes: Sequence[Outcome]) -> Iterator[str]:
    yield from (notice.text for notice in model_notices(model))
    if model.simulated:
        yield "The model was trained on simulated data."
    if empty := [outcome.batch.name for outcome in outcomes if not len(outcome.predictions)]:
        yield f"Too few readings for a prediction: {', '.join(empty)}."


def _scores(model: Model, outcomes: Sequence[Outcome]) -> Iterator[str]:
    scored = [outcome for outcome in outcomes if len(outcome.checks.scored)]
    if not scored:
        yield f"No result of {model.recipe.quality} in the --lab files could be scored."
    for seen, which in [(False, "not seen in training"), (True, "that the model was trained on")]:
        if group := [one.checks for one in scored if (one.batch.name in model.trained_on) == seen]:
            yield f"{counted(len(group), 'batch', 'batches')} {which}: {_score_line(model, group)}"


def _score_line(model: Model, checks: Sequence[Checks]) -> str:
    scores = score(Checks.joined(checks))
    baseline, cases = ("final value", "forecast") if model.recipe.final else ("curve", "assay")
    return (
        f"RMSE {amount(scores.rmse, model.unit)}; "
        f"the average {baseline} manages {number(scores.baseline_rmse)}. "
        f"Bias {number(scores.bias)}. The 95% band held {scores.inside:,} of {counted(scores.count, cases)}."
    )


def _unscored(model: Model, outcomes: Sequence[Outcome]) -> Iterator[str]:
    for outcome in outcomes:
        for result in outcome.results:
            assay = result.assay
            # A final-value model is not meant to match the assays along the way.
            if result.unscored and not (model.recipe.final and assay.drawn_at is not None):
                when = "at the end" if assay.drawn_at is None else f"at {assay.drawn_at:g} h"
                value = f"{assay.limit} {amount(assay.value, model.unit)}".strip()
                yield f"Unscored: {outcome.batch.name} {when}, {value}: {result.unscored}."


def _number(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number. Give one such as 4 or 0.5.")
    return value


def _hours(text: str) -> float:
    if (hours := _number(text)) < 0:
        raise argparse.ArgumentTypeError("an assay cannot be known before it is drawn. Give 0 hours or more.")
    return hours
