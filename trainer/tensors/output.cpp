#include "tensors/output.hpp"

#include <ATen/ops/tensor.h>

#include <charconv>

#include "tensors/vision.hpp"

namespace orrery::trainer {
namespace {

constexpr const char* state_file = "state.safetensors";
constexpr const char* state_version = "1";

NamedTensors optimiser_state(const Weights& trained) {
  auto all = trained.named(&Weight::master, "master.");
  for (auto& entry : trained.named(&Weight::mean, "mean.")) all.push_back(std::move(entry));
  for (auto& entry : trained.named(&Weight::variance, "variance.")) all.push_back(std::move(entry));
  return all;
}

// The sum of all values' bits, which a GPU finds as fast as it reads them.
std::string checksum(const NamedTensors& tensors) {
  std::uint64_t sum = 0;
  for (const auto& [name, tensor] : tensors) {
    for (const auto& piece : tensor.split(4096))
      sum += piece.view(at::kInt).sum().item<std::int64_t>();
  }
  return std::to_string(sum);
}

Fields metadata_of(const TensorFiles& state) {
  Fields metadata(state.metadata(), state.path().string() + " is damaged");
  if (metadata.text("version") != state_version) {
    throw refuse("{} was written by a later Orrery; upgrade to read it", state.path().string());
  }
  return metadata;
}

std::int64_t step_count(const TensorFiles& state, const char* key) {
  const auto text = metadata_of(state).text(key);
  std::int64_t count = -1;
  std::from_chars(text.data(), text.data() + text.size(), count);
  if (count < 0) throw metadata_of(state).wrong(fmt::format("its {} is no number", key));
  return count;
}

Progress read_state(const Weights& trained, const Path& file) {
  const TensorFiles state(file);
  auto tensors = optimiser_state(trained);
  for (const auto& [name, view] : tensors) view.copy_(state.read(name, view.sizes()));
  trained.refresh();
  const auto scores = [&](const char* name) {
    const auto& values = tensors.emplace_back(name, state.read(name).to(at::kFloat)).second;
    return std::vector(values.const_data_ptr<float>(),
                       values.const_data_ptr<float>() + values.numel());
  };
  Progress progress{step_count(state, "step"), step_count(state, "earlier_steps"), scores("old"),
                    scores("reference")};
  if (metadata_of(state).text("checksum") != checksum(tensors)) {
    throw metadata_of(state).wrong("its values do not match their checksum");
  }
  return progress;
}

void write_adapter(const Job& job, const Weights& trained) {
  write_tensors(job.output / "adapter_model.safetensors", trained.named(&Weight::master));
  const Json::Array modules{"q_proj",    "k_proj",  "v_proj",   "o_proj",
                            "gate_proj", "up_proj", "down_proj"};
  const Json config = Json::Object{{"peft_type", "LORA"},
                                   {"task_type", "CAUSAL_LM"},
                                   {"base_model_name_or_path", job.model.string()},
                                   {"r", job.adapter.rank},
                                   {"lora_alpha", job.adapter.alpha},
                                   {"lora_dropout", 0},
                                   {"bias", "none"},
                                   {"target_modules", modules}};
  write_file(job.output / "adapter_config.json", config.dump() + '\n');
}

void write_model(const Job& job, const Weights& trained, const Architecture& shape) {
  auto tensors = trained.named(&Weight::value);
  const auto type = tensors.front().second.scalar_type();
  const auto initial = TensorFiles::of_model(job.model);
  for (const auto& name : initial.names()) {
    if (shape.vision && name.starts_with(VisionTower::prefix)) {
      tensors.emplace_back(name, initial.read(name).to(type));
    }
  }
  write_tensors(job.output / "model.safetensors", tensors);

  // transformers loads weights as the type named here, and would round small updates away.
  auto config = Fields(job.model / "config.json").members();
  std::erase_if(config, [](auto& member) { return member.first.ends_with("dtype"); });
  config.emplace_back("dtype", type == at::kFloat ? "float32" : "bfloat16");
  write_file(job.output / "config.json", Json(config).dump() + '\n');
  for (const char* name :
       {"generation_config.json", "tokenizer.json", "tokenizer_config.json", "tokenizer.model",
        "special_tokens_map.json", "added_tokens.json", "vocab.json", "merges.txt",
        "chat_template.jinja", "chat_template.json", "preprocessor_config.json",
        "processor_config.json", "video_preprocessor_config.json"}) {
    if (exists(job.model / name)) write_file(job.output / name, read_file(job.model / name));
  }
}

}  // namespace

Output::Output(const Job& job, const Samples& samples)
    : job_(job), identity_(fmt::format("{:08x}{:08x}", job.checksum, samples.checksum)) {
  const auto& folder = job.output;
  if (exists(folder / state_file)) {
    if (metadata_of(TensorFiles(folder / state_file)).text("job") == identity_) return;
    throw refuse("{} holds a job with other settings or samples; choose another output folder",
                 folder.string());
  }
  if (exists(folder / "config.json") || exists(folder / "adapter_config.json")) {
    throw refuse("{} already holds a model; choose another output folder", folder.string());
  }
}

void Output::claim() {
  create_directories(job_.output);
  if (!lock_.emplace(job_.output / ".lock", "a").lock()) {
    throw refuse("another trainer is writing to {}", job_.output.string());
  }
}

std::optional<std::int64_t> Output::saved_step() const {
  if (!exists(job_.output / state_file)) return {};
  return step_count(TensorFiles(job_.output / state_file), "step");
}

Progress Output::restore(const Weights& trained) const {
  return read_state(trained, job_.output / state_file);
}

void Output::save(const Weights& trained, const Progress& progress) const {
  auto tensors = optimiser_state(trained);
  tensors.emplace_back("old", at::tensor(progress.old));
  tensors.emplace_back("reference", at::tensor(progress.reference));
  write_tensors(job_.output / state_file, tensors,
                {{"version", state_version},
                 {"job", identity_},
                 {"step", std::to_string(progress.step)},
                 {"earlier_steps", std::to_string(progress.earlier_steps)},
                 {"checksum", checksum(tensors)}});
}

void Output::finish(const Weights& trained, const Architecture& shape, const Json& summary) const {
  if (job_.full_tuning) {
    write_model(job_, trained, shape);
  } else {
    write_adapter(job_, trained);
  }
  write_file(job_.output / "done.json", summary.dump() + '\n');
}

std::int64_t inherit_optimiser(const Weights& trained, const Path& folder) {
  if (folder.empty() || !exists(folder / state_file)) return 0;
  const auto progress = read_state(trained, folder / state_file);
  return progress.earlier_steps + progress.step;
}

}  // namespace orrery::trainer
