"""Times and weights in a file that is larger than the sample, where most lines take the fast path."""

from datetime import UTC, datetime, timedelta

import pytest

START_TIME = datetime(2023, 1, 1, tzinfo=UTC)
ROW_COUNT = 1500
SETTINGS = {"time_column": "since", "weight_column": "messages"}
# Each cell, and the same time in ISO 8601.
IRREGULAR_TIMES = {
    "2024-02-29": "2024-02-29T00:00Z",
    "1996-02-29": "1996-02-29T00:00Z",
    "2024-03-01 10:00:00.25+05:30": "2024-03-01T10:00:00.25+05:30",
    "2024-03-01T10:00:00-08": "2024-03-01T10:00-08:00",
    "2024-03-01T10:00:00Z": "2024-03-01T10:00Z",
    "2024-03-01 10:00:00 PM": "2024-03-01T22:00Z",
    "25/03/2024": "2024-03-25T00:00Z",
}
PLACEHOLDER_TIMES = ["", "NULL", "infinity", "0000-00-00 00:00:00", "1970-01-01 00:00:00", "9999-12-31 23:59:59"]


def format_file(rows, delimiter=",", quote=""):
    rows = [("user_id", "friend_id", "since", "messages"), *rows]
    return "".join(delimiter.join(f"{quote}{cell}{quote}" for cell in row) + "\n" for row in rows)


def generate_rows(prefix=""):
    """Every day of four years has a row."""
    times = (START_TIME + timedelta(days=index, seconds=index) for index in range(ROW_COUNT))
    return [
        (f"{prefix}{index}", f"{prefix}{index + 1}", f"{time:%Y-%m-%d %H:%M:%S}", index / 4)
        for index, time in enumerate(times)
    ]


def count_fast_rows(read):
    return read.connection.sql("select count(entry_time) from fast_rows").fetchall()[0][0]


@pytest.mark.parametrize(("delimiter", "quote", "prefix"), [(",", "", ""), ("\t", "", "u"), (",", '"', "")])
def test_times_and_weights_are_the_same_on_both_paths(read, delimiter, quote, prefix):
    rows = generate_rows(prefix)
    expected_times = {row[:2]: datetime.fromisoformat(row[2] + "Z").timestamp() for row in rows}
    for index, (cell, time) in enumerate(IRREGULAR_TIMES.items()):
        rows.append(("9000", str(index), cell, "1e3" if index % 2 else "7"))
        expected_times[rows[-1][:2]] = datetime.fromisoformat(time).timestamp()

    untimed = [("9001", str(index), cell, "") for index, cell in enumerate(PLACEHOLDER_TIMES)]
    reading = read(format_file(rows + untimed, delimiter, quote), **SETTINGS)
    assert reading.entries == sorted(row[:2] for row in rows + untimed), reading.error
    assert reading.times == expected_times
    assert reading.weights == {row[:2]: float(row[3]) for row in rows}
    assert count_fast_rows(read) >= ROW_COUNT


def test_a_typed_placeholder_is_no_time(read, tmp_path):
    rows = "values (1, 2, timestamp '2026-01-01'), (2, 3, '9999-12-31'), (3, 4, 'infinity')"
    read.connection.sql(f"from ({rows}) as rows (user_id, friend_id, since)").write_parquet(str(tmp_path / "f.parquet"))
    reading = read.read_path(tmp_path / "f.parquet", time_column="since")
    assert reading.times == {("1", "2"): datetime(2026, 1, 1, tzinfo=UTC).timestamp()}


def test_numeric_times_between_spaces(read):
    lines = [f"{index} {index + 1} {1_700_000_000 + index}\n" for index in range(ROW_COUNT)]
    reading = read("".join(lines) + "9000 1  17\n9000 2 1.7e9\n", time_column=3)
    expected_times = {(str(index), str(index + 1)): 1_700_000_000 + index for index in range(ROW_COUNT)}
    assert reading.times == expected_times | {("9000", "1"): 17, ("9000", "2"): 1.7e9}, reading.error
    assert count_fast_rows(read) >= ROW_COUNT


@pytest.mark.parametrize(
    ("time", "weight", "message"),
    [
        ("2023-02-29", "1", "the time 2023-02-29"),
        ("2023-04-31", "1", "the time 2023-04-31"),
        ("2023-04-01 25:00:00", "1", "the time 2023-04-01 25"),
        ("2023-04-01", "-1", "the weight -1"),
        ("2023-04-01", "1.500", "the weight 1.500"),
        ("2023-04-01", "9" * 16, "the weight 999"),
    ],
)
def test_an_invalid_cell_far_below_the_sample_stops_the_build(read, time, weight, message):
    rows = [(*row[:3], 1) for row in generate_rows()]
    error = read(format_file([*rows, ("9000", "1", time, weight)], ";"), **SETTINGS).error
    assert message in error and f"line {ROW_COUNT + 2}" in error
