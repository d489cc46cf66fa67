from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
import xlsxwriter

from tests.importing.exports import assays, imported, log, only_batch, write


def stamped(path, *stamps):
    return write(path, "Time;pH;DO", *(f"{stamp};7.1;80" for stamp in stamps))


@pytest.mark.parametrize(
    "stamp",
    [
        "2024-03-14 20:05", "2024-03-14T20:05:00.000", "14.03.2024 20:05", "3/14/2024 8:05 PM",
        "14/3/24 20:05",
        "14-Mar-2024 20:05:00", "March 14, 2024 8:05 pm", "Thu Mar 14 20:05:00 2024", "14MAR2024:20:05:00",
        "2024年3月14日 20:05", "2024/3/14 下午 8:05:00", "20240314T200500", "20240314200500",
        "14.03.2024 20.05.00",
        "Thursday, 14 March 2024 20:05", "14. März 2024 20:05", "20:05 14/03/2024", "45365.836806",
    ],
)  # fmt: skip
def test_every_spelling_gives_the_same_moment(tmp_path, stamp):
    assert only_batch(stamped(tmp_path / "r.csv", stamp)).started_at == datetime(2024, 3, 14, 20, 5)


@pytest.mark.parametrize(
    "stamp", ["2024-03-14T20:05:00Z", "2024-03-14 15:05:00-05:00", "2024-03-14 21:05 CET", "1710446700"]
)
def test_a_stated_zone_is_kept(tmp_path, stamp):
    assert only_batch(stamped(tmp_path / "r.csv", stamp)).started_at == datetime(
        2024, 3, 14, 20, 5, tzinfo=UTC
    )


def test_an_open_date_order_is_asked(tmp_path):
    path = stamped(tmp_path / "r.csv", "03/04/2024 08:00", "03/04/2024 08:01")
    (question,) = imported(path).questions
    assert "3 April 2024 or 4 March 2024" in question.text
    assert only_batch(path, date_order="mdy").started_at == datetime(2024, 3, 4, 8)


@pytest.mark.parametrize(("next_day", "month"), [("04/04/2024", 4), ("03/05/2024", 3)])
def test_continuity_over_midnight_settles_the_order(tmp_path, next_day, month):
    assert (
        only_batch(stamped(tmp_path / "r.csv", "03/04/2024 23:59", f"{next_day} 00:00")).started_at.month
        == month
    )


def test_a_second_time_column_settles_the_order(tmp_path):
    path = write(tmp_path / "r.csv", "Time;Serial time;pH;DO", "03/04/2024 12:00;45355.5;7;80")
    assert only_batch(path).started_at == datetime(2024, 3, 4, 12)


def test_another_file_of_the_run_settles_the_order(tmp_path):
    lab = write(tmp_path / "l.csv", "Sampled,OD", "03/04/2024 09:00,2.5")
    assert assays(only_batch(lab, log(tmp_path / "r.csv", datetime(2024, 4, 3, 8))), "OD") == [(1, 2.5)]


def test_dates_in_both_orders_are_refused(tmp_path):
    (refusal,) = imported(stamped(tmp_path / "r.csv", "14/03/2024 08:00", "03/15/2024 08:00")).refusals
    assert "day first" in refusal.message


@pytest.mark.parametrize(("minutes", "order"), [(20, 1), (60, 1), (20, -1)])
def test_the_repeated_hour_is_asked_about_and_then_told_apart_by_row_order(tmp_path, minutes, order):
    instants = [
        datetime(2023, 10, 28, 22, tzinfo=UTC) + timedelta(minutes=minutes * row) for row in range(15)
    ]
    walls = [f"{instant.astimezone(ZoneInfo('Europe/Berlin')):%Y-%m-%d %H:%M}" for instant in instants]
    path = stamped(tmp_path / "r.csv", *walls[::order])
    assert imported(path).questions[0].field == "timezone"
    ages, _ = only_batch(path, timezone="europe/berlin").readings.of("pH")
    assert ages == pytest.approx(np.arange(15) * minutes / 60)


def test_local_lab_times_join_a_log_in_utc_only_once_the_zone_is_known(tmp_path):
    process = stamped(tmp_path / "r.csv", *(f"2024-03-14T08:{minute:02}:00Z" for minute in range(50)))
    lab = write(tmp_path / "l.csv", "Sampled,OD", "2024-03-14 03:30,2.5")
    assert imported(process, lab).questions[0].field == "timezone"
    assert assays(only_batch(process, lab, timezone="America/Chicago"), "OD") == [(0.5, 2.5)]


def test_elapsed_time_with_no_unit_is_asked(tmp_path):
    path = write(tmp_path / "r.csv", "Time,pH,DO", "0,7,80", "30,7,80")
    assert imported(path).questions[0].field == "elapsed_unit"
    assert only_batch(path, elapsed_unit="min").duration == 0.5


def test_dates_that_a_spreadsheet_has_half_converted_are_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "r.xlsx", {"default_date_format": "mm/dd/yyyy"}) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["Time", datetime(2024, 11, 4), datetime(2024, 12, 4), "13/04/2024"])
        sheet.write_column(0, 1, ["pH", 7, 7, 7])
    assert "swapped" in imported(tmp_path / "r.xlsx").refusals[0].message
