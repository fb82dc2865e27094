"""Finding, downloading and converting a local model. No server runs here."""

import json
import os
import pty
import shutil
import termios

import numpy as np
import pytest
from tiny_models import TinyModel, write_gguf, write_projector


def start(shell, model, **options):
    spec = {"model": str(model), "max_output_tokens": 1}
    return shell.start(json.dumps(spec), program="drive-local", **options)


def open_model(shell, model, status=0, **options):
    return shell.finish(start(shell, model, **options), "", status)


def identity(shell, model):
    return open_model(shell, model).json[0]["identity"]


def refusal(shell, model, status=2, **options):
    """The one line that says why `model` cannot be opened."""
    lines = open_model(shell, model, status, **options).err.splitlines()
    (line,) = [line for line in lines if not line.startswith("orrery: converting")]
    return line


def converted(shell, pattern="*.gguf"):
    return sorted((shell.folder / ".cache/orrery/models").glob(pattern))


def write_weights(path, value=0.0, context=4096):
    path.parent.mkdir(parents=True, exist_ok=True)
    metadata = {
        "general.architecture": "llama",
        "llama.context_length": context,
        "tokenizer.chat_template": "{{ messages }}",
    }
    write_gguf(path, metadata, {"output.weight": np.full((8, 8), value)})
    return path


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_safetensors_are_converted_once_and_again_when_they_change(shell):
    folder = TinyModel().save(shell.folder / "my model")
    first, again = open_model(shell, folder), open_model(shell, "./my model/")
    assert "converting" in first.err and again.err == ""
    assert first.json == again.json and not first.json[0]["vision"]
    shutil.copy(converted(shell)[0], folder / "stale.gguf")
    TinyModel(seed=1).save(folder)
    assert identity(shell, "~/my model") != first.json[0]["identity"]
    assert len(converted(shell)) == 1


def test_the_same_weights_have_one_identity_however_they_were_saved(shell):
    model = TinyModel()
    folders = [
        model.save(shell.folder / "a", "BF16"),
        model.save(shell.folder / "b", "F16", shards=3),
        model.save(shell.folder / "c", "F32"),
    ]
    identities = {identity(shell, source) for source in folders}
    assert identities == {identity(shell, converted(shell)[0]), identity(shell, "a:q8_0")}
    assert len(identities | {identity(shell, "a:F16"), identity(shell, "a:F32")}) == 3


def test_a_replaced_file_has_a_new_identity_even_with_its_old_size_and_date(shell):
    path = write_weights(shell.folder / "m.gguf")
    before, status = identity(shell, path), path.stat()
    write_weights(path, 1.0)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert identity(shell, path) != before


def test_a_projector_gives_sight_and_is_part_of_the_identity(shell):
    path = write_weights(shell.folder / "models/m-Q8_0.gguf", context=262144)
    identities = {identity(shell, path)}
    for seed in 0, 1:
        write_projector(path.with_name("mmproj-F16.gguf"), seed)
        (opened,) = open_model(shell, path).json
        assert opened["vision"] and opened["context_tokens"] == 32768
        identities.add(opened["identity"])
    assert len(identities) == 3


def test_processes_that_open_a_model_at_once_convert_it_once(shell):
    folder = TinyModel().save(shell.folder / "m")
    results = [shell.finish(process, "") for process in [start(shell, folder) for _ in range(4)]]
    assert sum("converting" in result.err for result in results) == 1
    assert len({result.out for result in results}) == 1


def test_a_conversion_that_was_cut_short_is_made_again(shell):
    folder = TinyModel().save(shell.folder / "m")
    whole = identity(shell, folder)
    os.truncate(converted(shell)[0], 1000)
    assert identity(shell, folder) == whole


@pytest.mark.parametrize(
    ("file", "changes", "message"),
    [
        ("config.json", {"model_type": "gemma3"}, '"gemma3", not one of llama, qwen2, qwen3'),
        ("config.json", {"quantization_config": {"bits": 4}}, "sets quantization_config"),
        ("config.json", {"rope_scaling": {"type": "yarn"}}, "yarn rope scaling"),
        ("config.json", {"num_attention_heads": 0}, "no num_attention_heads"),
        ("config.json", {"num_hidden_layers": 3}, "blk.2.attn_norm.weight is missing"),
        ("config.json", {"num_hidden_layers": 1}, "model.layers.1."),
        ("config.json", {"intermediate_size": 32}, "has shape [96, 64], not [32, 64]"),
        ("tokenizer.json", {"pre_tokenizer": {"type": "Whitespace"}}, "in an unknown way"),
        ("tokenizer.json", {"normalizer": {"type": "NFKC"}}, "in an unknown way"),
        ("tokenizer.json", {"model": {"type": "BPE", "byte_fallback": True}}, "SentencePiece"),
        ("tokenizer_config.json", {"chat_template": None}, "no chat template"),
        ("tokenizer_config.json", {"eos_token": None}, "0 end-of-turn tokens"),
    ],
)
def test_what_would_not_convert_faithfully_is_refused(shell, file, changes, message):
    folder = TinyModel().save(shell.folder / "m")
    edit_json(folder / file, **changes)
    assert message in refusal(shell, folder)
    assert not converted(shell, "*.gguf*")


def test_damaged_or_missing_files_are_named(shell):
    model = TinyModel()
    os.truncate(model.save(shell.folder / "cut") / "model.safetensors", 50_000)
    assert "cut/model.safetensors is damaged" in refusal(shell, "cut")
    (model.save(shell.folder / "gap", shards=2) / "part-1.safetensors").unlink()
    assert "gap/part-1.safetensors" in refusal(shell, "gap")
    assert "Q8_0, F16, F32, BF16, but not to Q4_K_M" in refusal(shell, "gap:Q4_K_M")
    model.tensors["model.norm.weight"][3] = np.nan
    assert "weights are damaged" in refusal(shell, model.save(shell.folder / "nan"))
    del model.tensors["lm_head.weight"]
    assert "output.weight is missing" in refusal(shell, model.save(shell.folder / "headless"))

    path = write_weights(shell.folder / "gguf/cut.gguf")
    os.truncate(path, path.stat().st_size - 40)
    assert "cut.gguf is damaged" in refusal(shell, path)
    assert "is no GGUF file" in refusal(shell, shell.write("page.gguf", "<html>Sign in</html>"))
    assert "holds no model" in refusal(shell, shell.write("empty/README", "").parent)
    for missing in "models/missing.gguf", "a/b/c", "--help", "":
        assert "no file or folder" in refusal(shell, missing)


def test_one_quantisation_is_downloaded_and_then_needs_no_hub(shell, hub):
    needed = {
        "Q4/m-Q4_K_M-00001-of-00002.gguf",
        "Q4/m-Q4_K_M-00002-of-00002.gguf",
        "mmproj-F16.gguf",
    }
    for name in *needed, "m-Q8_0.gguf", "mmproj-F32.gguf", "onnx/model.onnx":
        write_weights(hub.root / "lab/m-GGUF" / name)
    first = open_model(shell, "lab/m-GGUF").json
    assert set(hub.downloads) == needed and first[0]["vision"]

    hub.requests.clear()
    assert open_model(shell, "lab/m-GGUF").json == first
    assert hub.requests == []
    assert identity(shell, "lab/m-GGUF:q8_0") != first[0]["identity"]
    assert "Q4/m-Q4_K_M, m-Q8_0" in refusal(shell, "lab/m-GGUF:Q2_K")


def test_downloaded_safetensors_are_converted_and_may_then_be_deleted(shell, hub):
    folder = TinyModel("qwen3").save(hub.root / "lab/m", shards=2)
    needed = {path.name for path in folder.iterdir()}
    for name in "onnx/model.onnx", "onnx/config.json", "pytorch_model.bin", "other.safetensors":
        shell.write(folder / name, "unused")
    first = identity(shell, "lab/m")
    assert sorted(hub.downloads) == sorted(needed)
    shutil.rmtree(shell.folder / ".cache/huggingface")
    hub.requests.clear()
    assert identity(shell, "lab/m") == first == identity(shell, folder)
    assert hub.requests == []


def test_weights_are_not_downloaded_in_vain(shell, hub):
    TinyModel("mamba").save(hub.root / "lab/other")
    assert "cannot convert lab/other" in refusal(shell, "lab/other")
    TinyModel().save(hub.root / "lab/huge")
    hub.claimed_sizes["model.safetensors"] = 10**15
    assert "make room, or set HF_HOME" in refusal(shell, "lab/huge", 1)
    assert "model.safetensors" not in hub.downloads


def test_a_terminal_shows_the_progress_of_a_large_download(shell, hub):
    os.truncate(write_weights(hub.root / "lab/m/m.gguf"), 30_000_000)
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    open_model(shell, "lab/m", stderr=terminal)
    shown = os.read(screen, 65536).decode()
    assert "downloading lab/m (30 MB)" in shown and "100%" in shown


def test_an_unknown_gated_or_unreachable_model_gets_one_message(shell, hub):
    assert "check its spelling" in refusal(shell, "lab/misspelt")
    write_weights(hub.root / "lab/m/m.gguf")
    hub.gated = True
    assert "accept its terms" in refusal(shell, "lab/m")
    hub.close()
    assert "Check the network" in refusal(shell, "lab/m", 1)
