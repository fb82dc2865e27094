"""Small random models in the files of real ones, and their forward pass in NumPy as an oracle."""

import json
import struct

import numpy as np

TEMPLATE = (
    "{{ bos_token }}"
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
QWEN_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# Token i is byte i. An empty line, which no test's text has, and the marks follow.
MARKS = "<|im_start|>", "<|im_end|>", "<fake_token_around_image>", "<global-img>"
START, END, VOCABULARY = 257, 258, 264
WIDTH, HEADS, KEY_HEADS, LAYERS = 64, 4, 2, 2
LETTERS = slice(ord("a"), ord("z") + 1)


def tokenizer(family):
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    hidden = [byte for byte in range(256) if byte not in visible]
    vocab = {chr(b): b for b in visible} | {chr(256 + i): b for i, b in enumerate(hidden)}
    qwen = family != "llama"
    split = {"type": "Split", "pattern": {"Regex": QWEN_PATTERN}, "behavior": "Isolated"}
    steps = [
        split | {"invert": False} if qwen else {"type": "Digits", "individual_digits": True},
        {"type": "ByteLevel", "add_prefix_space": False, "use_regex": not qwen},
    ]
    return {
        "added_tokens": [
            {"id": id, "content": mark, "special": True} for id, mark in enumerate(MARKS, START)
        ],
        "normalizer": {"type": "NFC"} if qwen else None,
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps},
        "model": {"type": "BPE", "vocab": vocab | {"ĊĊ": 256}, "merges": [["Ċ", "Ċ"]]},
    }


def prompt_ids(text):
    return [START, *f"user\n{text}".encode(), END, *b"\n", START, *b"assistant\n"]


def write_safetensors(path, tensors, dtype):
    header, data = {}, b""
    for name, values in tensors.items():
        if dtype == "BF16":
            stored = (values.view("<u4") >> 16).astype("<u2").tobytes()
        else:
            stored = values.astype({"F16": "<f2", "F32": "<f4"}[dtype]).tobytes()
        offsets = [len(data), len(data) + len(stored)]
        header[name] = {"dtype": dtype, "shape": values.shape, "data_offsets": offsets}
        data += stored
    text = json.dumps(header).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


class TinyModel:
    """Says only lower-case letters, and never ends its turn."""

    def __init__(self, family="llama", seed=0, **config):
        self.head_size = 32 if family == "qwen3" else WIDTH // HEADS
        self.config = {
            "model_type": family,
            "hidden_size": WIDTH,
            "head_dim": self.head_size,
            "intermediate_size": 96,
            "num_attention_heads": HEADS,
            "num_key_value_heads": KEY_HEADS,
            "num_hidden_layers": LAYERS,
            "max_position_embeddings": 1024,
            "rms_norm_eps": 1e-5,
            "rope_theta": 500.0,
            "vocab_size": VOCABULARY,
        } | config
        self.random = np.random.default_rng(seed)
        self.tensors = {}
        self.add("model.embed_tokens.weight", VOCABULARY, WIDTH)
        for layer in range(LAYERS):
            self.add_layer(f"model.layers.{layer}.", family)
        self.add("model.norm.weight", WIDTH, mean=1)
        self.add("lm_head.weight", VOCABULARY, WIDTH)
        self.tensors["lm_head.weight"][: LETTERS.start] = 0
        self.tensors["lm_head.weight"][LETTERS.stop :] = 0

    def add(self, name, *shape, mean=0):
        # In 64ths, which every precision holds exactly.
        values = np.round(64 * self.random.normal(mean, 0.2, shape)) / 64
        self.tensors[name] = values.astype("<f4")

    def add_layer(self, layer, family):
        self.add(layer + "input_layernorm.weight", WIDTH, mean=1)
        self.add(layer + "post_attention_layernorm.weight", WIDTH, mean=1)
        for name, heads in ("q", HEADS), ("k", KEY_HEADS), ("v", KEY_HEADS):
            self.add(f"{layer}self_attn.{name}_proj.weight", heads * self.head_size, WIDTH)
            if family == "qwen2":
                self.add(f"{layer}self_attn.{name}_proj.bias", heads * self.head_size)
            if family == "qwen3" and name != "v":
                self.add(f"{layer}self_attn.{name}_norm.weight", self.head_size, mean=1)
        self.add(layer + "self_attn.o_proj.weight", WIDTH, HEADS * self.head_size)
        self.add(layer + "mlp.gate_proj.weight", 96, WIDTH)
        self.add(layer + "mlp.up_proj.weight", 96, WIDTH)
        self.add(layer + "mlp.down_proj.weight", WIDTH, 96)

    def save(self, folder, dtype="BF16", shards=1):
        folder.mkdir(parents=True, exist_ok=True)
        documents = {
            "config.json": self.config,
            "tokenizer.json": tokenizer(self.config["model_type"]),
            "tokenizer_config.json": {"eos_token": "<|im_end|>", "chat_template": TEMPLATE},
        }
        files = dict.fromkeys(self.tensors, "model.safetensors")
        if shards > 1:
            files = {name: f"part-{i % shards}.safetensors" for i, name in enumerate(self.tensors)}
            documents["model.safetensors.index.json"] = {"weight_map": files}
        for file in set(files.values()):
            part = {name: values for name, values in self.tensors.items() if files[name] == file}
            write_safetensors(folder / file, part, dtype)
        for name, document in documents.items():
            (folder / name).write_text(json.dumps(document))
        return folder

    def frequencies(self):
        plain = self.config["rope_theta"] ** -(np.arange(0, self.head_size, 2) / self.head_size)
        if not (rope := self.config.get("rope_scaling")):
            return plain
        turns = rope["original_max_position_embeddings"] * plain / (2 * np.pi)
        kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
        return kept * plain + (1 - kept) * plain / rope["factor"]

    def logits(self, ids):
        def linear(x, name):
            return x @ self.tensors[name + ".weight"].T + self.tensors.get(name + ".bias", 0)

        def norm(x, name):
            if (weight := self.tensors.get(name + ".weight")) is None:
                return x
            return weight * x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-5)

        def heads(x, name):
            split = linear(x, name).reshape(len(ids), -1, self.head_size).swapaxes(0, 1)
            return split.repeat(HEADS // len(split), axis=0)

        def rotate(x):
            angles = np.outer(np.arange(len(ids)), self.frequencies())
            low, high = np.split(x, 2, axis=-1)
            turned = (low + 1j * high) * np.exp(1j * angles)
            return np.concatenate([turned.real, turned.imag], axis=-1)

        x = self.tensors["model.embed_tokens.weight"][ids]
        for layer in (f"model.layers.{i}." for i in range(LAYERS)):
            h, at = norm(x, layer + "input_layernorm"), layer + "self_attn."
            q, k = (rotate(norm(heads(h, f"{at}{n}_proj"), f"{at}{n}_norm")) for n in "qk")
            weights = np.tril(np.exp(q @ k.swapaxes(1, 2) / np.sqrt(self.head_size)))
            mixed = weights / weights.sum(-1, keepdims=True) @ heads(h, at + "v_proj")
            x = x + linear(mixed.swapaxes(0, 1).reshape(len(ids), -1), at + "o_proj")
            h = norm(x, layer + "post_attention_layernorm")
            gate, up = linear(h, layer + "mlp.gate_proj"), linear(h, layer + "mlp.up_proj")
            x = x + linear(gate / (1 + np.exp(-gate)) * up, layer + "mlp.down_proj")
        return linear(norm(x[-1], "model.norm"), "lm_head")

    def regret(self, text, reply):
        """How far below the best logit any letter of `reply` was: zero for greedy decoding."""
        ids, worst = prompt_ids(text), 0
        for letter in reply.encode():
            logits = self.logits(ids)
            worst = max(worst, logits.max() - logits[letter])
            ids.append(letter)
        return worst


def write_gguf(path, metadata, tensors):
    def text(value):
        return struct.pack("<Q", len(value)) + value.encode()

    def typed(value):
        if isinstance(value, str):
            return struct.pack("<I", 8) + text(value)
        if isinstance(value, list):
            return struct.pack(f"<IIQ{len(value)}f", 9, 6, len(value), *value)
        code, form = {int: (4, "I"), float: (6, "f"), bool: (7, "?")}[type(value)]
        return struct.pack("<I" + form, code, value)

    header = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), len(metadata))
    header += b"".join(text(key) + typed(value) for key, value in metadata.items())
    data = bytearray()
    for name, values in tensors.items():
        sizes = values.ndim, *values.shape[::-1]
        header += text(name) + struct.pack(f"<I{values.ndim}QIQ", *sizes, 0, len(data))
        data += values.astype("<f4").tobytes() + bytes(-4 * values.size % 32)
    path.write_bytes(header + bytes(-len(header) % 32) + data)


def write_projector(path, seed=0):
    """A one-layer vision encoder of SmolVLM's kind, for a TinyModel."""
    width = 32
    vision = {
        "projection_dim": WIDTH,
        "image_size": 32,
        "preproc_image_size": 32,
        "patch_size": 8,
        "embedding_length": width,
        "feed_forward_length": 2 * width,
        "block_count": 1,
        "attention.head_count": 2,
        "attention.layer_norm_epsilon": 1e-6,
        "image_mean": [0.5] * 3,
        "image_std": [0.5] * 3,
        "projector.scale_factor": 2,
    }
    metadata = {
        "general.architecture": "clip",
        "clip.has_vision_encoder": True,
        "clip.projector_type": "idefics3",
    } | {f"clip.vision.{key}": value for key, value in vision.items()}
    shapes = {
        "v.patch_embd": (width, 3, 8, 8),
        "v.position_embd": (16, width),
        "v.blk.0.ln1": (width,),
        "v.blk.0.ln2": (width,),
        "v.blk.0.ffn_up": (2 * width, width),
        "v.blk.0.ffn_down": (width, 2 * width),
        "mm.model.fc": (WIDTH, 4 * width),
    } | {f"v.blk.0.attn_{name}": (width, width) for name in ("q", "k", "v", "out")}
    random = np.random.default_rng(seed)
    tensors = {f"{name}.weight": random.normal(0, 0.2, shape) for name, shape in shapes.items()}
    write_gguf(path, metadata, tensors)
