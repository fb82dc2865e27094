"""What the tests of `orrery train` stand on: a tiny model, its tokenizer, and a strict vLLM."""

import json
import os
import random
import re
import subprocess
from pathlib import Path

import tiny_models
import tokenizers
import transformers
from mocks import Answer, Error, Mock, Raw, Tokens, chat
from mocks.common import fields, require

BIN = Path(os.environ.get("ORRERY_BIN", Path(__file__).parents[2] / "build/release/bin"))
IMAGE_MARK = tiny_models.MARKS[-1]
TOOL_TEMPLATE = (
    "{% if tools %}<|im_start|>tools\n"
    "{% for tool in tools %}{{ tool.function.name }}\n{% endfor %}<|im_end|>\n{% endif %}"
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}"
    "{% for call in m.tool_calls or [] %}<tool_call>\n"
    '{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}'
    "\n</tool_call>{% endfor %}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def write_model(folder, family="llama", template=tiny_models.TEMPLATE):
    model = tiny_models.TinyModel(family, max_position_embeddings=8192)
    model.save(folder, dtype="F32")
    settings = {"eos_token": "<|im_end|>", "chat_template": template}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return model


def tokenizer_of(template=tiny_models.TEMPLATE):
    described = tiny_models.tokenizer("llama")["model"]
    core = tokenizers.Tokenizer(tokenizers.models.BPE(described["vocab"], [("Ċ", "Ċ")]))
    steps = tokenizers.pre_tokenizers
    core.pre_tokenizer = steps.Sequence(
        [steps.Digits(True), steps.ByteLevel(add_prefix_space=False)]
    )
    core.decoder = tokenizers.decoders.ByteLevel()
    core.add_special_tokens(list(tiny_models.MARKS))
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core, chat_template=template)


def prompt_of(tokenizer, messages, tools=None):
    """The tokens that transformers gives for a request to a Chat Completions server."""
    messages = json.loads(json.dumps(messages))
    for message in messages:
        if isinstance(message["content"], list):
            message["content"] = "".join(p.get("text", IMAGE_MARK) for p in message["content"])
        for call in message.get("tool_calls", []):
            call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    return tokenizer.apply_chat_template(
        messages, tools=tools, add_generation_prompt=True, return_dict=False
    )


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


class User:
    """Runs orrery in a folder, which is also the home directory."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {"HOME": str(folder), "PATH": os.environ["PATH"], "OMP_NUM_THREADS": "1"}

    def write_lines(self, name, rows):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text("".join(json.dumps(row) + "\n" for row in rows))

    def write_questions(self, count, **more):
        """B is right."""
        row = {"options": ["w", "x", "y"], "answer": "B"} | more
        rows = ({"id": f"q{i}", "question": f"Q{i}: which?"} | row for i in range(count))
        self.write_lines("data.jsonl", rows)

    def start(self, command, program="orrery"):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        words = command.split() if isinstance(command, str) else command
        return subprocess.Popen(
            [BIN / program, *words], cwd=self.folder, env=self.env, text=True, **pipes
        )

    def run(self, command, status=0):
        """Its JSON. Standard error is left in `said`."""
        process = self.start(command + " --json")
        try:
            out, self.said = process.communicate(timeout=300)
        finally:
            process.kill()
        assert process.returncode == status, self.said
        return json.loads(out) if out else None

    def refusal(self, command):
        self.run(command, status=2)
        return self.said

    def samples(self, out, number):
        return lines_of(self.folder / out / f"rounds/{number}/samples.jsonl")[1:]


class Vllm(Mock):
    """Serves the model "tiny" and its adapters, and the experts "good" and "bad" beside them.

    When sampling, the orchestrator asks either expert. Otherwise it asks `favourites[n]` under the
    n-th adapter that was loaded, the model itself being the 0th.
    """

    CALL_USD = 100 * 10 / 1e6

    def __init__(self, template=tiny_models.TEMPLATE):
        super().__init__("openai-compatible", self._answer, key="sk-for-vllm")
        self.tokenizer = tokenizer_of(template)
        self.loaded, self.order = set(), ["tiny"]
        self.favourites = ["bad"] * 9
        self.replies = []  # if there are any, the orchestrator gives these instead
        self.manages_adapters = self.tells_tokens = True
        self.miscount = 0
        self.can_read = Path.exists

    def configure(self, user, weights="tiny"):
        server = f'provider = "openai-compatible"\nbase_url = "{self.base_url}"\n'
        server += 'api_key_env = "VLLM_KEY"\nmax_output_tokens = 10\n'
        text = 'experts = ["good", "bad"]\n'
        for name, price in ("lead", 0), ("good", 10), ("bad", 10):
            text += f"[models.{name}]\n{server}price = {{ input = {price}, output = 0 }}\n"
            text += f'model = "{weights}"\n' * (name == "lead")
        (user.folder / "orrery.toml").write_text(text)
        user.env["VLLM_KEY"] = self.key

    @property
    def billed_usd(self):
        return self.CALL_USD * sum(seen.model in ("good", "bad") for seen in self.seen)

    def respond(self, path, headers, content):
        if path == "/v1/chat/completions":
            return super().respond(path, headers, content)
        try:
            if headers.get("authorization") != f"Bearer {self.key}":
                raise Error(401, "Unauthorized")
            return self._manage(path, json.loads(content))
        except Error as error:
            if error.status != 404:
                self.refused.append(error)
            return Raw(error.status, {"error": {"message": error.message, "code": error.status}})

    def _manage(self, path, body):
        if path == "/tokenize":
            fields(body, "model messages add_generation_prompt", "tools")
            require(body["model"] in {"tiny", *self.loaded}, "no such model")
            tokens = prompt_of(self.tokenizer, body["messages"], body.get("tools"))
            return Raw(200, {"count": len(tokens), "max_model_len": 8192, "tokens": tokens})
        if path == "/v1/load_lora_adapter" and self.manages_adapters:
            name, folder = fields(body, "lora_name lora_path")["lora_name"], Path(body["lora_path"])
            require(name not in self.loaded, f"The lora adapter '{name}' has already been loaded.")
            require(
                folder.is_absolute() and self.can_read(folder / "adapter_config.json"), "no path"
            )
            self.loaded.add(name)
            self.order += [name] * (name not in self.order)
            return Raw(200, f"Success: LoRA adapter '{name}' added successfully.")
        if path == "/v1/unload_lora_adapter" and self.manages_adapters:
            if (name := fields(body, "lora_name")["lora_name"]) not in self.loaded:
                raise Error(404, f"The lora adapter '{name}' cannot be found.")
            self.loaded.remove(name)
            return Raw(200, f"Success: LoRA adapter '{name}' removed successfully.")
        return Raw(404, {"detail": "Not Found"})

    def _act(self, seen):
        if found := re.search(r'^1\. \w+, asked ".*": (\w)', seen.text, re.M):
            return {
                "action": "submit",
                "final_answer": f"\\boxed{{{'ABC'['wxy'.index(found[1])]}}}",
            }
        expert = self.favourites[self.order.index(seen.model)]
        if seen.body.get("return_token_ids"):
            expert = random.Random(seen.seed).choice(["good", "bad"])
        return {"action": "delegate_task", "model": expert, "instruction": "Which?\n\nSay."}

    def _answer(self, seen):
        if seen.model in ("good", "bad"):
            return json.dumps({"answer": "x" if seen.model == "good" else "y"})
        if seen.model not in {"tiny", *self.loaded}:
            return Error(404, f"The model `{seen.model}` does not exist.")
        if self.replies:
            return self.replies.pop(0)
        # Byte by byte, which is not how the tokenizer spells an empty line.
        text = json.dumps(self._act(seen)).replace("{", "{\n\n", 1)
        drawn = [*text.encode(), tiny_models.END]
        prompt = prompt_of(self.tokenizer, seen.body["messages"])
        seen.drawn = prompt + drawn
        tokens = Tokens(input=len(prompt) + self.miscount, output=len(drawn))
        raw = self._write(chat, seen, Answer(text, tokens=tokens))
        if seen.body.get("return_token_ids") and self.tells_tokens:
            raw.body["choices"][0]["token_ids"] = drawn
        return raw
