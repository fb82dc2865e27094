import json
import shutil

import numpy as np
import pytest
import random_models
import tiny_models
from PIL import Image
from train_commands import lines_of, prompt_of, tokenizer_of, write_model

TRAIN = "train orchestrator data.jsonl --prompts compact --no-tools --max-steps 2 --questions 2"
REMOTE = TRAIN + " --model lead --validation 2 --batch-size 2 --trainer precision=fp32"


@pytest.fixture(autouse=True)
def tiny(user):
    user.write_questions(8)
    return write_model(user.folder / "tiny")


def adapter(user, folder):
    return (user.folder / folder / "adapter_model.safetensors").read_bytes()


def test_a_local_model_is_trained_on_what_it_saw_and_then_used(user):
    prices = {name: {"input": 1, "output": 1} for name in ("good", "bad")}
    user.write_lines("recording/prices.json", [prices])
    tokens = {"input_tokens": 1000, "output_tokens": 0}
    replies = {"good": "The answer is (B)", "bad": "The answer is (C)"}
    rows = (
        {"id": f"q{i}", "model": name, "response": text} | tokens
        for i in range(8)
        for name, text in replies.items()
    )
    user.write_lines("recording/responses.jsonl", rows)
    # What a random model draws differs between CPUs. With fewer draws, all returns may be tied.
    common = "--recorded recording --cost-weight 100 --validation 1 --candidates 4"
    log = user.run(f"{TRAIN} --model tiny --out my,lead {common} --warm-up 2 --rounds 1")
    assert [entry["kind"] for entry in log["rounds"]] == ["warm-up", "search"]
    assert all(entry["steps"] and not entry["mismatched"] for entry in log["rounds"])
    result = log["rounds"][1]["validation"]
    assert result["return"] == pytest.approx(result["accuracy"] - 100 * 0.001)

    tokenizer = tokenizer_of()
    user.start(
        f"runs export {log['rounds'][1]['runs']['search']} --format trl --out e.jsonl"
    ).wait()
    exported, samples = lines_of(user.folder / "e.jsonl"), user.samples("my,lead", 1)
    assert len(exported) == len(samples) > 2
    for seen, sample in zip(exported, samples, strict=True):
        [[begin, end]] = sample["spans"]
        assert sample["tokens"][:begin] == prompt_of(tokenizer, seen["prompt"])
        assert sample["tokens"][end - 1 :] == [tiny_models.END]
        assert seen["completion"][0]["content"].strip() in tokenizer.decode(
            sample["tokens"][begin:]
        )
        assert sample["return"] == seen["return"]
    shown = [tokenizer.decode(s["tokens"][s["spans"][0][0] :]) for s in user.samples("my,lead", 0)]
    for asking, submitting in zip(shown[::2], shown[1::2], strict=True):
        letter = "B" if "good" in asking else "C"
        assert asking.startswith('{"action":"delegate_task","model":"recorded/')
        assert (
            submitting == f'{{"action":"submit","final_answer":"\\\\boxed{{{letter}}}"}}<|im_end|>'
        )

    evaluate = "eval data.jsonl --limit 1 --recorded recording --no-tools --max-steps 2"
    settings = []
    for model in "local/my,lead", "local/tiny --prompts compact":
        user.run(f"{evaluate} --orchestrator {model}")
        settings.append(user.run("runs show last")["settings"])
    assert settings[0]["prompts"] == settings[1]["prompts"]
    assert settings[0]["orchestrator"]["identity"] != settings[1]["orchestrator"]["identity"]


def test_the_best_round_is_kept_and_logged(user, vllm):
    vllm.favourites = ["bad", "good", "bad"]
    log = user.run(f"{REMOTE} --out out --rounds 2 --cost-weight 50")
    returns = [entry["validation"]["return"] for entry in log["rounds"]]
    assert returns == pytest.approx([-0.05, 0.95, -0.05])
    assert log["best_round"] == 1
    assert "round 1: return 0.950" in user.said
    assert adapter(user, "out") == adapter(user, "out/rounds/1/adapter")
    assert adapter(user, "out") != adapter(user, "out/rounds/2/adapter")
    assert log.pop("spent_usd") == pytest.approx(vllm.billed_usd)
    assert not vllm.loaded

    drawn = [seen.drawn for seen in vllm.seen if seen.body.get("return_token_ids")]
    assert all(s["tokens"] in drawn for number in (1, 2) for s in user.samples("out", number))
    searched = {seen.text for seen in vllm.seen if "top_k" in seen.body}
    validated = {seen.text for seen in vllm.seen if "top_k" not in seen.body}
    assert not searched & validated

    assert log == json.loads((user.folder / "out/training.json").read_text())
    assert log.items() <= user.run(f"runs show {log['run']}").items()
    assert {run["run"]: run["command"] for run in user.run("runs list")}[log["run"]] == "train"
    assert set(log["rounds"][2]["steps"][0]) == {"step", "loss", "kl", "clip_share"}
    for folder, tag in ("train", b"clip_share"), ("validation", b"return"):
        files = (user.folder / "out/tensorboard" / folder).iterdir()
        assert any(tag in file.read_bytes() for file in files)


def test_a_spent_budget_does_not_change_the_result(user, vllm):
    command = f"{REMOTE} --rounds 2 --concurrency 1"
    whole = user.run(f"{command} --out whole --store elsewhere")
    vllm.seen.clear()

    # A call reserves more than it costs, so this stops in the search after a whole validation.
    stopped = user.run(f"{command} --out out --budget 0.025", status=3)
    assert stopped["rounds"][0]["finished"] and "higher --budget" in user.said
    assert stopped["spent_usd"] == pytest.approx(vllm.billed_usd)
    user.run(f"{command} --out out")
    assert vllm.billed_usd == pytest.approx(whole["spent_usd"])
    assert adapter(user, "out") == adapter(user, "whole")


@pytest.mark.parametrize("objective", ["sft", "grpo"])
def test_baselines_learn_from_whole_episodes(user, vllm, objective):
    user.run(f"{TRAIN} --model lead --out out --rounds 1 --validation 0 --objective {objective}")
    samples = user.samples("out", 1)
    texts = [vllm.tokenizer.decode(s["tokens"][s["spans"][0][0] :]) for s in samples]
    if objective == "sft":
        assert ["good" in text for text in texts] == [True, False] * 2
        assert all("boxed{B}" in text for text in texts[1::2])
    else:
        assert len({(s["group"], s["trajectory"]) for s in samples}) == len(samples) / 2 == 16
        assert [s["return"] for s in samples[::2]] == ["good" in text for text in texts[::2]]


def test_figures_reach_the_trainer(user, vllm, monkeypatch):
    shape = random_models.FAMILIES["qwen3_vl"]
    text = shape["text_config"] | {"vocab_size": tiny_models.VOCABULARY}
    monkeypatch.setitem(
        random_models.FAMILIES, "qwen3_vl", shape | {"text_config": text, "image_token_id": 260}
    )
    folder = random_models.write_model(user.folder / "seeing", "qwen3_vl")
    shutil.copy(user.folder / "tiny/tokenizer.json", folder)
    Image.effect_noise((24, 16), 50).save(user.folder / "grey.png")
    user.write_questions(8, images=["grey.png"])
    assert user.run(f"{REMOTE} --weights seeing --out out --rounds 1")["best_round"] == 1
    [figure] = user.samples("out", 1)[0]["images"]
    given = Image.open(user.folder / "grey.png").convert("RGB")
    assert np.array_equal(Image.open(user.folder / "out/rounds/1" / figure), given)


def test_what_cannot_be_trained_is_refused_before_anything_is_bought(user, vllm):
    def changed(file, change):
        shutil.copytree(user.folder / "tiny", user.folder / "other", dirs_exist_ok=True)
        path = user.folder / "other" / file
        path.write_bytes(change(path.read_bytes()))
        return user.refusal(f"{REMOTE} --out out --weights other")

    assert "gemma" in changed("config.json", lambda text: text.replace(b"llama", b"gemma"))
    assert "model.safetensors" in changed("model.safetensors", lambda data: data[:-100])
    assert "another tokenizer" in changed("tokenizer.json", lambda t: t.replace(b": 49,", b": 7,"))
    assert "another tokenizer" in changed("tokenizer.json", lambda t: t.replace(b": 104,", b": 7,"))
    assert "--weights" in user.refusal(f"{REMOTE} --out out --weights missing")
    assert 'no setting "kll"' in user.refusal(f"{REMOTE} --out out --trainer kll=1")
    assert "is not empty" in user.refusal(f"{REMOTE} --out tiny")
    assert "leaves none" in user.refusal(f"{REMOTE} --out out --limit 2")
    vllm.tells_tokens = False
    assert "does not tell the tokens" in user.refusal(f"{REMOTE} --out out")
    vllm.manages_adapters = False
    assert "--enable-lora" in user.refusal(f"{REMOTE} --out out")
    assert not vllm.billed_usd


def test_samples_that_are_miscounted_too_long_or_tied_are_not_trained_on(user, vllm):
    vllm.miscount = 1
    assert "not those of inference" in user.refusal(f"{REMOTE} --out a --rounds 1 --store other")
    assert "choose another --out" in user.refusal(f"{REMOTE} --out a --seed 1")
    vllm.miscount = 0
    said = user.refusal(f"{REMOTE} --out b --rounds 2 --seed 1 --trainer max_tokens=100")
    assert "samples are too long" in said and "round 2" not in said
    user.write_questions(8, answer="A")
    assert "anything to learn" in user.refusal(f"{REMOTE} --out c --rounds 1")
    assert not (user.folder / "c/adapter.gguf").exists()


def test_a_loss_that_is_not_finite_stops_the_run(user, vllm):
    user.run(f"{REMOTE} --out out --epochs 9 --trainer learning_rate=1e30", status=1)
    assert "finite" in user.said
    assert not (user.folder / "out/adapter.gguf").exists()
