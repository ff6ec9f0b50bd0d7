"""Any graph is read back from any form, and any bytes give a layout or a clear error, in bounded time."""

import random
import re
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from random_forms import generate_form

from mutuals.reader.auxiliary import detect_auxiliary_layout
from mutuals.reader.layout import InputError, Options, Part
from mutuals.reader.sample import MAX_SAMPLED_LINE_LENGTH, Line, Sample, detect_format
from mutuals.reader.text import detect_text_layouts

MUTATIONS = [
    *(bytes([byte]) for byte in b"\"',;|:\t\r\n #%[]{}()\\\x00\x1a\xff-0"),
    b"\xef\xbb\xbf",
    b"\\N",
    b"{{",
    b'""',
]
TOKENS = [
    *"\"',;|:\t\n\n #%[]{}()\\-=>.*01729aB，：\x1a",
    "user",
    "friends",
    "id",
    "Total",
    "->",
    " - ",
    "\\N",
    "²",
    "Ann Li",
]
MAX_DETECTION_SECONDS = 10


def for_seeds(quick_count, total_count):
    slow_seeds = pytest.param(range(quick_count, total_count), marks=pytest.mark.slow)
    return pytest.mark.parametrize("seeds", [range(quick_count), slow_seeds])


def mutate_form(seed):
    rng = random.Random(seed)
    form = generate_form(seed, sizes=(4, 9, 30, 500))
    content = bytearray(form.content)
    for _ in range(rng.choice([1, 3, 30])):
        index = rng.randrange(min(len(content), rng.choice([20, 200, len(content)])) + 1)
        content[index : index + rng.choice([0, 0, 1, 10])] = rng.choice(MUTATIONS) * rng.choice([0, 1, 1, 1, 2, 3000])
    return bytes(content[: rng.choice([None, None, rng.randrange(len(content) + 1)])]), form.name


def fuzz_detector(text, options):
    """The fuzz target. It fails on any exception but InputError, and on a slow detection."""
    lines = [
        Line(number, line[: MAX_SAMPLED_LINE_LENGTH + 2]) for number, line in enumerate(text.split("\n"), 1) if line
    ]
    sample = Sample(Part(("fuzz.txt",)), lines, is_complete=len(text) % 2 == 0)
    start = time.process_time()
    detect_format(text)
    detect_auxiliary_layout(sample)
    try:
        for layout in detect_text_layouts([sample], options):
            assert layout.columns.user != layout.columns.friend
    except InputError as error:
        assert "fuzz.txt" in str(error) or "the same column" in str(error)
    assert time.process_time() - start < MAX_DETECTION_SECONDS


@for_seeds(25, 200)
def test_a_random_graph_is_read_back_from_a_random_form(read, seeds):
    question_count = 0
    for seed in seeds:
        form = generate_form(seed)
        reading = read(form.content, form.name)
        if question := re.search("cannot tell .* [Ss]et (shape|user_column)", reading.error):
            question_count += 1
            reading = read(form.content, form.name, **{question[1]: form.answers[question[1]]})
        actual = (reading.error, reading.entries, reading.users, len(reading.issues))
        assert actual == ("", form.entries, form.users, form.left_out), f"seed {seed}"
        assert f" as {form.shape}: " in reading.log, f"seed {seed}"
    assert question_count <= len(seeds) / 20


@pytest.mark.slow
def test_the_true_settings_give_the_same_graph(read):
    for seed in range(100, 160):
        form = generate_form(seed, sizes=(6, 14, 30))
        reading = read(form.content, form.name, **form.answers)
        assert (reading.error, reading.entries) == ("", form.entries), f"seed {seed}"


@for_seeds(15, 100)
def test_a_mutated_file_is_read_or_rejected_by_name(read, seeds):
    for seed in seeds:
        content, name = mutate_form(seed)
        reading = read(content, name)
        assert reading.entries or name in reading.error, f"seed {seed}: {reading.error}"
        assert not re.search("(Binder|Conversion|Parser|CSV|INTERNAL) Error", reading.error), f"seed {seed}"


@for_seeds(1000, 10000)
def test_random_tokens_give_a_layout_or_an_input_error(seeds):
    for seed in seeds:
        rng = random.Random(seed)
        tokens = [*rng.sample(TOKENS, rng.randint(2, 9)), "\n"]
        columns = [None, None, None, None, 1, 2, 3, "user"]
        options = Options(rng.choice(["auto", "auto", "pairs", "lists"]), *rng.choices(columns, k=3))
        fuzz_detector("".join(rng.choices(tokens, k=rng.randint(1, 80))), rng.choice([options, Options()]))


@settings(max_examples=50)
@given(st.binary() | st.text().map(str.encode))
def test_any_bytes_are_read_or_rejected_by_name(read, content):
    reading = read(content)
    assert reading.entries or "friends.txt" in reading.error


@pytest.mark.slow
@pytest.mark.parametrize(
    "unit", [" ", "-", '"', '" ', "[", ",[", " {", "(", "1", "1 ", "a", "a:", "Aa", "\t", " # ", "%"]
)
def test_detection_takes_bounded_time_on_the_largest_sample(unit):
    fuzz_detector(f"a{unit * 2000}"[:1990].join(["", "z,b\n"]) * 150, Options())
