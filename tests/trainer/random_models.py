"""Small random models of every family, and samples for them."""

import json
import random

import numpy as np
import torch
import transformers
from PIL import Image

VOCABULARY, IMAGE, IMAGE_START, IMAGE_END = 96, 95, 94, 93
TEXT = {
    "vocab_size": VOCABULARY,
    "hidden_size": 48,
    "intermediate_size": 80,
    "num_hidden_layers": 3,
    "num_attention_heads": 6,
    "num_key_value_heads": 2,
    "max_position_embeddings": 2048,
}
SCALED = {"rope_theta": 500.0, "factor": 4.0, "original_max_position_embeddings": 64}
LLAMA3 = SCALED | {"rope_type": "llama3", "low_freq_factor": 1.0, "high_freq_factor": 4.0}
MROPE = {"rope_type": "default", "rope_theta": 500.0, "mrope_section": [4, 2, 2]}
VISION = {
    "depth": 3,
    "hidden_size": 32,
    "intermediate_size": 40,
    "num_heads": 2,
    "patch_size": 4,
    "out_hidden_size": 48,
    "num_position_embeddings": 25,
    "deepstack_visual_indexes": [0, 1],
}
PREPROCESSOR = {
    "size": {"shortest_edge": 16 * 16, "longest_edge": 48 * 48},
    "patch_size": 4,
    "temporal_patch_size": 2,
    "merge_size": 2,
    "image_mean": [0.5, 0.4, 0.3],
    "image_std": [0.5, 0.3, 0.4],
}
FAMILIES = {
    "llama": TEXT | {"rope_parameters": LLAMA3, "attention_bias": True, "mlp_bias": True},
    "qwen2": TEXT
    | {"rope_parameters": SCALED | {"rope_type": "yarn"}, "tie_word_embeddings": True},
    "qwen3": TEXT | {"head_dim": 16, "rope_parameters": {"rope_type": "linear", "factor": 2.0}},
    "qwen3_vl": {
        "text_config": TEXT | {"head_dim": 16, "rope_parameters": MROPE},
        "vision_config": VISION,
        "image_token_id": IMAGE,
    },
}


def write_model(folder, family):
    torch.manual_seed(0)
    sees = family == "qwen3_vl"
    kind = transformers.AutoModelForImageTextToText if sees else transformers.AutoModelForCausalLM
    model = kind.from_config(transformers.AutoConfig.for_model(family, **FAMILIES[family]))
    for name, tensor in model.named_parameters():
        tensor.data.normal_(float("norm" in name and name.endswith("weight")), 0.1)
    model.save_pretrained(folder, max_shard_size="1GB" if family == "llama" else "100KB")
    (folder / "tokenizer.json").write_text(json.dumps({"family": family}))
    if sees:
        (folder / "preprocessor_config.json").write_text(json.dumps(PREPROCESSOR))
    return folder


def write_image(path, width, height):
    pixels = np.random.default_rng(width).integers(0, 256, (height, width, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(path)
    return str(path)


def search_samples(seed=0, trees=2, images=(), system_tokens=20):
    """Trees of two groups. Siblings' prompts differ at the end, and a child extends its parent."""
    draw = random.Random(seed)

    def words(least, most):
        return draw.choices(range(IMAGE_END), k=draw.randint(least, most))

    system, opening, samples = words(system_tokens, system_tokens), words(2, 2), []
    for tree in range(trees):
        shown = list(images[tree:])
        state = system + [IMAGE_START, IMAGE, IMAGE_END] * len(shown) + words(5, 15)
        for depth in range(2):
            for _ in range(3):
                prompt, reply = state + words(0, 1) * 3, opening + words(1, 8)
                samples.append(
                    {
                        "tokens": prompt + reply,
                        "spans": [[len(prompt), len(prompt) + len(reply)]],
                        "tree": f"{tree}",
                        "group": f"{tree}/{depth}",
                        "return": draw.random(),
                        "images": shown,
                    }
                )
            state += words(5, 15)
    return samples
