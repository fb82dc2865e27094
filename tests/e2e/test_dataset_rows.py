"""From rows to questions: columns, options, golds, ids and the hash."""

import random

import pytest
from dataset_client import METALS, column, data_url, digest, load, png, refusal, write


def choices(shell, answers, options=METALS):
    rows = [{"question": f"Q{i}?", "options": options, "answer": a} for i, a in enumerate(answers)]
    return write(shell, "a.jsonl", rows)


def test_every_format_and_order_gives_the_same_dataset(shell):
    shell.write("figures/a.png", png(9))
    rows = [
        {"id": "SFE/astro/3", "question": "Which\nmetals?", "options": METALS, "answer": "AC"}
        | {"multiple": True, "unit": "", "discipline": "chemistry", "source": "lab", "kind": ""}
        | {"steps": ["It's one.", "Two"], "images": ["figures/a.png"]},
        {"id": "../7", "question": "g?", "options": [], "answer": "9.8", "multiple": False}
        | {"unit": "m/s^2", "discipline": "", "source": "", "kind": "quantity"}
        | {"steps": [], "images": []},
    ]
    expected = load(shell, write(shell, "a.jsonl", rows))
    assert expected["items"] == [rows[0] | {"images": [digest(png(9))]}, rows[1]]
    for name, image in [
        ("a.json", data_url(png(9))),
        ("a.csv", "figures\\a.png"),
        ("a.parquet", {"bytes": png(9), "path": "unrelated.png"}),
    ]:
        assert load(shell, write(shell, name, [rows[0] | {"images": [image]}, rows[1]])) == expected

    def hash_of(rows):
        return load(shell, write(shell, "b.jsonl", rows))["hash"]

    assert hash_of([rows[1] | {"answer": 9.8}, rows[0]]) == expected["hash"]
    changes = {"id": "x", "question": "x", "answer": "A", "options": METALS[::-1], "steps": []}
    changes |= {"discipline": "x", "source": "x", "unit": "x", "images": [data_url(png(8))]}
    hashes = {hash_of([rows[0] | {key: value}, rows[1]]) for key, value in changes.items()}
    assert len(hashes | {expected["hash"]}) == len(changes) + 1


@pytest.mark.parametrize(
    "fields",
    [
        {"options": '["Iron", "Gold", "Zinc"]'},
        {"options": "['Iron' 'Gold'\n 'Zinc']"},
        {"options": "A) Iron\r\nB) Gold\r\nC) Zinc"},
        {"options": "{'A': 'Iron', 'B': 'Gold', 'C': 'Zinc', 'D': None}"},
        {"options": {"c": "Zinc", "A": "Iron", "B": "Gold"}},
        {"choices": ["(A) Iron", "(B) Gold", "(C) Zinc"]},
        {"A": "Iron", "B": "Gold", "C": "Zinc", "D": ""},
        {"Option 1": "A. Iron", "Option 2": "B. Gold", "Option 3": "C. Zinc"},
    ],
)
def test_options_in_every_shape(shell, fields):
    name = write(shell, "a.jsonl", [{"question": "Q?", "answer": "B"} | fields])
    assert column(shell, "options", name) == [METALS]


@pytest.mark.parametrize("options", [["A. thaliana", "E. coli"], ["(A)", "(B)"]])
def test_what_is_more_than_a_label_stays(shell, options):
    assert column(shell, "options", choices(shell, ["B"], options)) == [options]


def test_any_list_that_python_prints_is_read_back(shell):
    rng = random.Random(0)
    alphabet = "an'\"\\,[] \n\t\x07\xadé\u200b😀\U000e0001"
    lists = [[f"<{''.join(rng.choices(alphabet, k=9))}>" for _ in range(3)] for _ in range(300)]
    rows = [{"question": "Q?", "options": options, "answer": "A"} for options in lists]
    assert column(shell, "options", write(shell, "a.csv", rows)) == lists


@pytest.mark.parametrize(
    "answers, options, flags, letters",
    [
        (["B", "c", "(A)", "['C']", "B. Gold"], METALS, [], "B C A C B"),
        (["CA", "['A, B']", ["C", "B"], "A and C"], METALS, [], "AC AB BC AC"),
        ([0, 1, "2.0"], METALS, [], "A B C"),
        ([1, 2, 3], METALS, [], "A B C"),
        ([1, 2], METALS, ["--answer-base", "0"], "B C"),
        ([1, [1, 2]], METALS, ["--answer-base", "1"], "A AB"),
        (["Gold", "zinc", "A"], METALS, [], "B C A"),
        ([20, "30.0"], [10, 20, 30], [], "B C"),
        ([1, 2], [2, 1, 5], ["--answer-base", "text"], "B A"),
        ([2, "many"], [2, 1, "many"], [], "A C"),
        (["A", "B"], ["B", "A", "O"], [], "A B"),
        (["A", "O"], ["B", "A", "O"], [], "B C"),
        (["CO"], ["Co", "CO"], [], "B"),
        ([False], ["True", "False"], [], "B"),
    ],
)
def test_golds_become_letters(shell, answers, options, flags, letters):
    assert column(shell, "answer", choices(shell, answers, options), *flags) == letters.split()


@pytest.mark.parametrize(
    "answers, options, flags, cause",
    [
        ([1, 2], METALS, [], "B as an index from 0 and A as an index from 1; say how"),
        ([0, 1], [1, 0, 5], [], "A as an index from 0 and B as an option's text"),
        ([0, 3], METALS, [], "no one reading fits every row"),
        ([1, 3], METALS, ["--answer-base", "0"], 'line 2: the answer "3" is none of the options'),
        (["A", "D"], METALS, [], 'line 2: the answer "D" is none of the options A to C'),
        (["A", None], METALS, [], "line 2: the answer is missing"),
        (["Tin"], ["Tin", "Lead", "Tin"], [], "the text of several options"),
        (["A"], ["Tin", "", "Lead"], [], "option B has no text"),
        (["A"], "Tin | Lead", [], "is not a list of options"),
        (["A"], list(range(27)), [], "over the limit of 26"),
        (["B"], [], [], "there are no options"),
    ],
)
def test_a_gold_is_never_guessed(shell, answers, options, flags, cause):
    assert cause in refusal(shell, choices(shell, answers, options), *flags)


def test_an_index_base_that_the_data_settles_is_announced(shell):
    assert "as an index from 1" in shell.run(choices(shell, [1, 3]), program="drive-dataset").err


def test_the_multiple_mark_tells_nothing_about_one_questions_gold(shell):
    assert column(shell, "multiple", choices(shell, ["A", "AB"])) == [True, True]
    row = {"question": "Q?", "options": METALS, "answer": "AB", "multiple": "no"}
    assert "`multiple` is false" in refusal(shell, write(shell, "a.csv", [row]))


def test_open_ended_golds_stay_as_written(shell):
    answers = [0, "1,234", "[0, 1]", {"x": [1, 2]}, False]
    rows = [{"question": "Q?", "answer": answer} for answer in answers]
    assert column(shell, "answer", write(shell, "a.jsonl", rows)) == answers


def answer_table(shell, separator, answers):
    lines = [f"question{separator}answer", *(f'Q?{separator}"{answer}"' for answer in answers)]
    return shell.write("a.csv", "\n".join(lines))


@pytest.mark.parametrize(
    "separator, answers, expected",
    [
        (
            ";",
            ["−7,3", "1,234", "1.234,5 kJ", "6,0E+23"],
            ["-7.3", "1.234", "1234.5 kJ", "6.0E+23"],
        ),
        (";", ["86 400,5", "1,3-butadiene", "1, 3"], ["86400.5", "1,3-butadiene", "1, 3"]),
        (",", ["7.3", "1,234", "1.234", "{'x': 1}"], ["7.3", "1234", "1.234", {"x": 1}]),
    ],
)
def test_a_tables_column_settles_its_decimal_marks(shell, separator, answers, expected):
    assert column(shell, "answer", answer_table(shell, separator, answers)) == expected


@pytest.mark.parametrize(
    "separator, answers", [(";", ["5", "1,234"]), (";", ["7,3", "1.234"]), (",", ["5", "2,3"])]
)
def test_a_number_with_two_readings_is_refused(shell, separator, answers):
    message = refusal(shell, answer_table(shell, separator, answers))
    assert f'line 3: the answer "{answers[1]}" can be read in two ways' in message


def test_a_missing_id_follows_the_question_and_not_its_row_or_gold(shell):
    rows = [{"question": text, "answer": 1} for text in ("One?", "Two?", "One?")]
    one, two, again = column(shell, "id", write(shell, "a.jsonl", rows))
    assert again == one + "-2" and one != two
    rows = [{"question": text, "answer": 2} for text in ("Two?", "One?")]
    assert column(shell, "id", write(shell, "a.csv", rows)) == [two, one]


def test_one_discipline_has_one_spelling(shell):
    names = ["Physics", "physics\u00a0", "physics", "physics.", "optics"]
    rows = [{"question": "Q?", "answer": 1, "discipline": name} for name in names]
    assert column(shell, "discipline", write(shell, "a.csv", rows)) == ["physics"] * 4 + ["optics"]


def test_all_bad_rows_are_listed_at_once(shell):
    changes = [{"id": 1}, {"id": "1"}, {"question": " "}, {"answer": "n/a"}, {"images": "no.png"}]
    changes += [{"kind": "essay"}, {"question": "x" * 2**21}, {"question": "Total"}]
    rows = [{"question": "Q?", "answer": 1} | change for change in changes]
    message = refusal(shell, write(shell, "a.csv", rows))
    for cause in (
        "7 problems",
        'line 3: the id "1" is also that of a.csv, line 2',
        "line 4: the question is empty",
        "line 5: the answer is missing",
        "line 6: there is no figure no.png",
        'line 7: the kind "essay"',
        "line 8: the question is over the limit of 1 MiB",
        "line 9: this is a row of totals",
    ):
        assert cause in message


def test_other_columns_are_mapped(shell):
    row = {"The Prompt": "Q?", "opa": "Tin", "opb": "Lead", "a": 2, "meta": {"Area": "chemistry"}}
    name = write(shell, "a.jsonl", [row])
    assert "no question column among the_prompt, opa" in refusal(shell, name)
    mapping = ["question=the prompt", "options=opa,opb", "answer=a", "discipline=meta.area"]
    flags = [word for pair in mapping for word in ("--column", pair)]
    [item] = load(shell, name, *flags)["items"]
    fields = item["question"], item["options"], item["answer"], item["discipline"]
    assert fields == ("Q?", ["Tin", "Lead"], "B", "chemistry")
    assert 'did you mean "meta"' in refusal(shell, name, *flags, "--column", "unit=mta")
    assert "one of id, question" in refusal(shell, name, "--column", "prompt=question")


@pytest.mark.parametrize(
    "field, name, value", [("options", "answer_choices", METALS), ("images", "img", "a.png")]
)
def test_options_and_figures_are_not_overlooked(shell, field, name, value):
    file = write(shell, "a.jsonl", [{"question": "Q?", "answer": "Gold", name: value}])
    assert f"--column {field}={name}" in refusal(shell, file)
    assert column(shell, field, file, "--column", f"{field}=") == [[]]


def test_concentrations_in_brackets_are_no_labels(shell):
    options = ["[A]^2", "[B]^2", "[C]"]
    assert column(shell, "options", choices(shell, "A", options)) == [options]


def test_pythons_nan_is_an_empty_cell(shell):
    rows = [{"question": "g?", "answer": "9.8", "unit": float("nan")}]
    assert column(shell, "unit", write(shell, "a.jsonl", rows)) == [""]


def test_a_file_named_for_two_splits_is_split_by_its_column(shell):
    rows = [{"question": split, "answer": "1", "split": split} for split in ("train", "test")]
    name = write(shell, "train_test.jsonl", rows)
    assert column(shell, "question", name, "--split", "test") == ["test"]


def test_lettered_columns_are_not_overlooked(shell):
    shell.write("a.csv", "prompt,opa,opb,opc,answer\nWhich?,w,x,y,1\n")
    assert "opa seems to hold" in refusal(shell, "a.csv", "--column", "question=prompt")
    assert "no question column among prompt" in refusal(shell, "a.csv")


def test_options_may_be_numbered_from_zero(shell):
    shell.write("a.csv", "question,option_0,option_1,option_2,answer\nWhich?,w,x,y,B\n")
    assert column(shell, "options", "a.csv") == [["w", "x", "y"]]
