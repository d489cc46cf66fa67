"""Generated exports, saved in the many ways that people and programs save them, read back the same."""

import csv
import io
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.importing.exports import assays, imported, log, only_batch, series, write

START = datetime(2024, 3, 14, 8)
DATES = ["%Y-%m-%d %H:%M:%S", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%d-%b-%Y %H:%M", "%Y/%m/%d %H:%M"]
NAMES = {
    "utf-8": "Temp µ",
    "utf-8-sig": "温度",
    "utf-16": "温度",
    "cp1252": "Rührerdrehzahl",
    "gb18030": "发酵罐温度",
}

savings = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(",;\t|"),
        "decimal": st.sampled_from(".,"),
        "date": st.sampled_from(DATES),
        "encoding": st.sampled_from(list(NAMES)),
        "title": st.sampled_from([[], [["Plant export"]], [["Exported", "2024-05-21 10:00"], []]]),
        "empty_rows": st.booleans(),
        "case": st.sampled_from([str, str.upper, str.lower]),
        "line_end": st.sampled_from(["\n", "\r\n"]),
    }
)
# A quarter is exact in binary, and its two decimals cannot be taken for thousands.
values = st.lists(st.integers(-8000, 8000).map(lambda n: n + 0.25), min_size=4, max_size=12)


def saved(folder, header, rows, saving):
    def cell(value):
        if isinstance(value, datetime):
            return value.strftime(saving["date"])
        return str(value).replace(".", saving["decimal"]) if isinstance(value, float) else value

    text = io.StringIO()
    writer = csv.writer(text, delimiter=saving["delimiter"], lineterminator=saving["line_end"])
    writer.writerows([*saving["title"], map(saving["case"], header)])
    for row in rows:
        writer.writerows([map(cell, row), *[[""] * len(header)] * saving["empty_rows"]])
    (folder / "export.csv").write_bytes(text.getvalue().encode(saving["encoding"]))
    return folder / "export.csv"


def timed(values, minutes):
    return [(START + timedelta(minutes=minutes * row), value) for row, value in enumerate(values)]


def aged(values, minutes):
    return [(row * minutes / 60, value) for row, value in enumerate(values)]


@given(values, savings)
def test_a_wide_file_reads_back(tmp_path_factory, values, saving):
    name, rows = NAMES[saving["encoding"]], [(time, value, 7.5) for time, value in timed(values, 3)]
    batch = only_batch(saved(tmp_path_factory.mktemp("wide"), ["Time", name, "Stirrer"], rows, saving))
    assert (batch.started_at, series(batch, saving["case"](name))) == (START, aged(values, 3))


@given(values, savings)
def test_a_long_file_reads_back(tmp_path_factory, values, saving):
    name = NAMES[saving["encoding"]]
    rows = [row for time, value in timed(values, 3) for row in ((name, time, value), ("pH", time, 7.5))]
    batch = only_batch(saved(tmp_path_factory.mktemp("long"), ["Tag", "Timestamp", "Value"], rows, saving))
    assert (batch.started_at, series(batch, name)) == (START, aged(values, 3))


@given(values, savings)
def test_a_lab_file_reads_back(tmp_path_factory, values, saving):
    folder, rows = tmp_path_factory.mktemp("lab"), [("b7", time, value) for time, value in timed(values, 150)]
    batch = only_batch(log(folder / "B7.csv"), saved(folder, ["Batch", "Sampled", "Biomass"], rows, saving))
    assert assays(batch, "biomass") == aged(values, 150)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234,5", "980,25"], [1234.5, 980.25]),
        (["1,234.5", "1,500"], [1234.5, 1500]),
        (["1 234,5", "−2,5E-1"], [1234.5, -0.25]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["5.5 g/L", "300 mg/L", "6 g/L"], [5.5, None, 6]),
        (["１．５", "1e999", "inf"], [1.5, None, None]),
    ],
)
def test_numbers_read_as_their_writers_meant(tmp_path, cells, expected):
    path = write(
        tmp_path / "r.csv", "batch;time_h;Feed", *(f"A;{row};{cell}" for row, cell in enumerate(cells))
    )
    assert [value for _, value in series(only_batch(path), "Feed")] == expected


def test_a_comma_that_could_part_thousands_is_asked(tmp_path):
    path = write(tmp_path / "r.csv", "batch;time_h;Feed", "A;0;1,234", "A;1;1,250")
    assert imported(path).questions[0].field == "decimal"
    assert series(only_batch(path, decimal="."), "Feed")[0] == (0, 1234)


def test_a_row_of_totals_is_no_batch(tmp_path):
    outcome = imported(write(tmp_path / "r.csv", "batch,time_h,pH", "A,0,7", "A,0.1,7", "Total,0.1,14"))
    assert ([batch.name for batch in outcome.batches], outcome.left_out[0].count) == (["A"], 1)
