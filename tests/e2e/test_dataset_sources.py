"""Where datasets come from: benchmarks' layouts, folders, figures and the hub."""

import pytest
from dataset_client import METALS, column, data_url, digest, load, png, refusal, write


def asking(text, **fields):
    return [{"question": text, "answer": 1} | fields]


def summary(shell, name, *flags):
    fields = "id", "answer", "discipline", "source"
    return [tuple(map(item.get, fields)) for item in load(shell, name, *flags)["items"]]


def test_sgi_reasoning_and_the_papers_split(shell):
    image = {"bytes": png(1), "path": None}
    rows = [
        {"idx": f"SGI_Reasoning_{i:04}", "question": "Q?", "options": METALS, "answer": 1}
        | {"images": [image], "step_images": [image] * 2, "steps": ["Look."], "discipline": "life"}
        for i in range(291)
    ]
    write(shell, "sgi/data/test-00000-of-00002.parquet", rows[:200])
    write(shell, "sgi/data/test-00001-of-00002.parquet", rows[200:])
    assert summary(shell, "sgi") == [(row["idx"], "B", "life", "SGI-Reasoning") for row in rows]
    test, train = (load(shell, "sgi", "--split", f"paper-{name}") for name in ("test", "train"))
    assert (test["size"], train["size"]) == (146, 145)
    assert [item["id"][-2:] for item in test["items"][:4]] == ["04", "05", "06", "09"]
    assert test["items"][0]["images"] == [digest(png(1))] and test["items"][0]["steps"] == ["Look."]


def write_sfe(shell, folder):
    common = {"question": "Q?", "field": "astronomy", "images": ["images/sky.png"]}
    choice = common | {"question_type": "mcq", "options": ["(A) Star", "(B) Moon"]}
    rows = [
        choice | {"id": "A001/1", "lang": "en", "answer": "['B']"},
        choice | {"id": "A001/2", "lang": "zh", "answer": "['A']"},
        common
        | {"id": "A002/1", "lang": "en", "question_type": "exact_match"}
        | {"options": [], "answer": "['3.5']"},
    ]
    for subset in "2025-en", "2025-zh":
        write(shell, f"{folder}/{subset}/test-00000-of-00001.parquet", rows)
    shell.write(f"{folder}/images/sky.png", png(2))


def test_scientists_first_exam_and_the_papers_filter(shell):
    write_sfe(shell, "sfe")
    assert "--subset" in refusal(shell, "sfe")
    assert column(shell, "answer", "sfe", "--subset", "2025-en") == ["B", "A", "3.5"]
    paper = summary(shell, "sfe", "--subset", "en", "--split", "paper")
    assert paper == [("A001/1", "B", "astronomy", "SFE")]


@pytest.mark.parametrize(
    "fields, source",
    [
        ({"uuid": "7", "answer": "1", "answer_letter": "C", "discipline": "maths"}, "SuperGPQA"),
        ({"question_id": 7, "answer": "C", "answer_index": 2, "category": "maths"}, "MMLU-Pro"),
        ({"question_id": 7, "answer_index": 2, "category": "maths"}, "MMLU-Pro"),
    ],
)
def test_text_benchmarks(shell, fields, source):
    name = write(shell, "a.jsonl", [{"question": "Q?", "options": ["3", "2", "1"]} | fields])
    assert summary(shell, name) == [("7", "C", "maths", source)]


def test_combined_files_read_each_source_by_its_own_convention(shell):
    shell.write("data/images/SFE/A/1_0.png", png(3))
    common = {"question": "Q?", "options": ["3", "2", "1"], "subject": "Earth", "split": "test"}
    common |= {"original_subject": "earth", "metadata": {}, "images": []}
    moved = ["/home/lab/data/images/SFE/A/1_0.png"]
    rows = [
        common | {"id": "s", "source": "SGI", "answer": "1", "metadata": {"steps": ["Look."]}},
        common | {"id": "g", "source": "SuperGPQA", "answer": "1", "split": "train"},
        common | {"id": "A/1", "source": "SFE", "answer": "['A']", "images": moved},
    ]
    name = write(shell, "data/all_combined.json", rows)
    assert column(shell, "answer", name) == ["B", "C", "A"]
    first, second = load(shell, name, "--split", "test")["items"]
    assert (first["steps"], first["discipline"]) == (["Look."], "Earth")
    assert second["images"] == [digest(png(3))]
    assert "it has test, train" in refusal(shell, name, "--split", "dev")
    write(shell, name, [rows[0] | {"answer": None}])
    assert "writes an index of 0 as null" in refusal(shell, name)


def test_a_folder_gives_its_test_split_and_says_so(shell):
    for name in "train.jsonl", "test.jsonl", "responses.jsonl", "latest.csv", "old/test.csv":
        write(shell, f"set/{name}", asking(name))
    result = shell.run("set", program="drive-dataset")
    assert result.json["size"] == 1 and "reading test.jsonl in set (--split" in result.err
    assert column(shell, "question", "set", "--split", "train") == ["train.jsonl"]
    assert "choose test or train" in refusal(shell, "set", "--split", "dev")
    write(shell, "set/test_results.csv", asking("?"))
    assert "several datasets (test.jsonl, test_results.csv)" in refusal(shell, "set")


def test_a_folder_without_splits_gives_its_one_table(shell):
    shell.write("set/about.json", "{}")
    write(shell, "set/all.csv", asking("Q?"))
    assert column(shell, "question", "set") == ["Q?"]


def test_figures_come_only_from_the_datasets_folder_unless_allowed(shell):
    outside = shell.write("private/scan.png", png(4))
    shell.write("set/inside.png", png(5))
    (shell.folder / "set/link.png").symlink_to(outside)
    for path in "../private/scan.png", str(outside), "link.png":
        name = write(shell, "set/a.jsonl", asking("Q?", images=["inside.png", path]))
        assert "is outside the dataset's folder" in refusal(shell, name)
        images = column(shell, "images", name, "--figures", "private")
        assert images == [[digest(png(5)), digest(png(4))]]


@pytest.mark.parametrize(
    "images, cause",
    [
        ([data_url(png(1)), data_url(png(1)[:-30])], "figure 2 is a damaged image"),
        (["data:image/png;base64,???"], "an embedded figure is not valid base64"),
        (["a.jsonl"], "is not a readable PNG"),
        ([data_url(png(1))] * 101, "over the limit of 100"),
    ],
)
def test_a_bad_figure_is_found_at_load(shell, images, cause):
    name = write(shell, "a.jsonl", asking("One?") + asking("Two?", images=images))
    message = refusal(shell, name, "--first", "0")
    assert "a.jsonl, line 2: " in message and cause in message


def test_a_url_in_a_dataset_is_never_fetched(shell, hub):
    assert "is a URL" in refusal(shell, write(shell, "a.jsonl", asking("Q?", image=hub.url + "/a")))
    assert hub.requests == []


def test_only_what_a_split_needs_is_downloaded_and_then_works_offline(shell, hub):
    write_sfe(shell, "hub/datasets/lab/sfe")
    for i in range(700):
        shell.write(f"hub/datasets/lab/sfe/images/{'unused' * 12}{i}.png", "")
    result = shell.run("lab/sfe", "--subset", "2025-en", program="drive-dataset")
    assert result.json == load(shell, "hub/datasets/lab/sfe", "--subset", "2025-en")
    assert hub.downloads == ["2025-en/test-00000-of-00001.parquet", "images/sky.png"]
    [snapshot] = (shell.folder / ".cache/huggingface/hub/datasets--lab--sfe/snapshots").iterdir()
    assert str(snapshot) in result.err and load(shell, snapshot) == result.json


def test_a_name_that_is_nowhere_gets_one_message(shell, hub):
    write(shell, "data/test.csv", asking("Q?"))
    for path in "data/tset", "dta/test.csv":
        assert f"cannot read {path}: No such file" in refusal(shell, path)
    assert hub.requests == []
    assert "nor a dataset on the Hugging Face hub" in refusal(shell, "lab/nothing")
