import json

import pytest
import tiny_models
import trainer_oracle as oracle
from mocks import Answer, Call
from train_commands import TOOL_TEMPLATE, prompt_of, tokenizer_of, write_model

TRAIN = "train agent --out out --trainer precision=fp32"
HALVE = {"name": "halve", "description": "Halves.", "parameters": {"type": "object"}}


def calling(*arguments, **more):
    calls = [
        {"id": f"c{i}", "type": "function", "function": {"name": "halve", "arguments": text}}
        for i, text in enumerate(map(json.dumps, arguments))
    ]
    return {"role": "assistant", "content": None, "tool_calls": calls} | more


def chat(question="What is half of 8?", **more):
    messages = [
        {"role": "user", "content": question},
        calling({"y": 8}),
        {"role": "tool", "tool_call_id": "c0", "content": "The tool failed.\n\nx is missing"},
        calling({"x": 9}, weight=0),
        {"role": "tool", "tool_call_id": "c0", "content": "4.5"},
        calling({"x": 8}, {"x": 6}),
        {"role": "tool", "tool_call_id": "c1", "content": "3"},
        {"role": "tool", "tool_call_id": "c0", "content": "4"},
        {"role": "assistant", "content": "\\boxed{4}"},
    ]
    return {"messages": messages, "tools": [{"type": "function", "function": HALVE}]} | more


def learnt(tokenizer, sample):
    return [tokenizer.decode(sample["tokens"][begin:end]) for begin, end in sample["spans"]]


@pytest.mark.parametrize("family", ["llama", "qwen3"])
def test_llama_cpp_runs_the_adapter_as_peft_does(user, family):
    model = write_model(user.folder / "tiny", family)
    turns = {"role": "user", "content": "Say it."}, {"role": "assistant", "content": "orrery" * 5}
    user.write_lines("forged/traces.jsonl", [{"messages": turns}])
    user.run(f"{TRAIN} forged --model tiny:F32 --epochs 3 --learning-rate 0.003")

    server = user.start([json.dumps({"model": "out", "max_output_tokens": 24})], "drive-local")
    out, _ = server.communicate(json.dumps([{"text": "Hello"}]) + "\n", timeout=120)
    reply = json.loads(out.splitlines()[1])[0]["text"]
    assert len(reply) == 24 and model.regret("Hello", reply) > 0.2
    merged = oracle.load(user.folder / "tiny", user.folder / "out").merge_and_unload()
    model.tensors = {name: values.numpy() for name, values in merged.state_dict().items()}
    assert model.regret("Hello", reply) < 0.02


def test_without_function_calling_corrections_are_learnt_as_text(user):
    write_model(user.folder / "tiny")
    user.write_lines("traces.jsonl", [chat(), chat("Wrong?", correct=False)])
    assert user.run(f"{TRAIN} traces.jsonl --model tiny")["rounds"][0]["trained"] == 1
    [sample], tokenizer = user.samples("out", 0), tokenizer_of()
    assert learnt(tokenizer, sample) == [
        'Action: {"tool": "halve", "arguments": {"x":8}}<|im_end|>',
        'Action: {"tool": "halve", "arguments": {"x":6}}<|im_end|>',
        "\\boxed{4}<|im_end|>",
    ]
    text = tokenizer.decode(sample["tokens"])
    assert '{"y":8}}<|im_end|>\n<|im_start|>user\nObservation: x is missing' in text
    assert text.index("Observation: 4<") < text.index("Observation: 3")
    assert "Question:\nWhat is half of 8?\n\nReason in the language" in text


@pytest.mark.parametrize("template", [TOOL_TEMPLATE, tiny_models.TEMPLATE], ids=["native", "text"])
def test_a_stored_run_is_learnt_as_the_agent_would_be_prompted(user, vllm, template):
    write_model(user.folder / "tiny", template=template)
    tokenizer = tokenizer_of(template)
    user.write_questions(2)
    evaluate = "eval data.jsonl --method agent --orchestrator lead --concurrency 1"
    tried = [{"y": 1}, {"expression": "1 + 1"}]
    calls = [Answer(calls=[Call("evaluate_expression", given, "call_1")]) for given in tried]
    vllm.replies = [*calls, "So \\boxed{B}", "So \\boxed{A}"]
    run = user.run(evaluate)["run"]
    user.run(f"{TRAIN} {run} --model tiny")
    [sample] = user.samples("out", 0)
    correction, answer = learnt(tokenizer, sample)
    assert "1 + 1" in correction and answer == "So \\boxed{B}<|im_end|>"

    if template != TOOL_TEMPLATE:
        vllm.seen.clear()
        action = 'Action: {{"tool": "evaluate_expression", "arguments": {}}}'
        calls = [action.format(json.dumps(given, separators=",:")) for given in tried]
        vllm.replies = [*calls, "So \\boxed{B}"]
        user.run(f"{evaluate} --text-tools --limit 1")
    for seen, (begin, _) in zip(vllm.seen[1:3], sample["spans"], strict=True):
        asked = prompt_of(tokenizer, seen.body["messages"], seen.body.get("tools"))
        assert tokenizer.decode(sample["tokens"][:begin]) == tokenizer.decode(asked)
        assert sample["tokens"][:begin] == asked


def test_bad_traces_are_refused_with_their_place(user):
    write_model(user.folder / "tiny")

    def refusal(*rows):
        user.write_lines("traces.jsonl", rows)
        return user.refusal(f"{TRAIN} traces.jsonl --model tiny")

    said = refusal(chat(), chat(messages=chat()["messages"][:2]), chat(tools=[]), {"id": 1})
    assert all(text in said for text in ("line 2", "results", "declares none", "line 4"))
    assert "no right episode" in refusal(chat(correct=False))
    assert "no file or folder" in user.refusal(f"{TRAIN} missing.jsonl --model tiny")
    assert not (user.folder / "out").exists()


def test_a_folder_with_only_the_draft_of_a_killed_run_counts_as_empty(user, vllm):
    write_model(user.folder / "tiny")
    user.write_lines("traces.jsonl", [chat(tools=[], messages=chat()["messages"][::8])])
    user.write_lines("out/training.json.orrery.part", [])
    assert user.run(f"{TRAIN} traces.jsonl --model lead")["best_round"] == 0
    assert not list(user.folder.glob("out/*.part"))
