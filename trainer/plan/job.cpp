#include "plan/job.hpp"

#include <cmath>
#include <numbers>
#include <set>

#include "plan/json.hpp"

namespace orrery::trainer {
namespace {

std::uint32_t checksum_of_settings(const Fields& fields) {
  const std::set<std::string_view> deciding{
      "model",         "objective", "start",      "reference", "tuning",        "lora_rank",
      "lora_alpha",    "epochs",    "batch_size", "seed",      "learning_rate", "warmup",
      "beta1",         "beta2",     "clip",       "kl",        "weight_decay",  "max_tokens",
      "max_grad_norm", "precision"};
  const std::set<std::string_view> others{
      "samples",           "output", "log", "device", "pack_tokens", "gradient_checkpointing",
      "checkpoint_seconds"};
  for (const auto& [key, value] : fields.members()) {
    if (!deciding.contains(key) && !others.contains(key)) {
      throw fields.wrong(fmt::format("there is no setting \"{}\"", key));
    }
  }
  std::uint32_t checksum = 0;
  for (const auto key : deciding) checksum = crc32(fields[key].dump() + ',', checksum);
  return checksum;
}

void read_paths(const Fields& fields, const Path& folder, Job& job) {
  const auto path = [&](const char* key) { return weakly_canonical(folder / fields.text(key)); };
  job.model = path("model");
  job.samples = path("samples");
  job.output = path("output");
  job.log = fields.has("log") ? path("log") : job.output / "tensorboard";
  for (auto [key, policy] : {std::pair{"start", &job.start}, {"reference", &job.reference}}) {
    if (!fields.has(key)) continue;
    *policy = path(key);
    if (!is_directory(*policy)) throw refuse("the {} {} is no folder", key, policy->string());
    if (*policy == job.output) throw fields.wrong(fmt::format("\"output\" is also the {}", key));
    if (*policy == job.model) policy->clear();
  }
}

}  // namespace

Job read_job(const Path& file) {
  const Fields fields(file);
  Job job;
  job.checksum = checksum_of_settings(fields);
  read_paths(fields, absolute(file).parent_path(), job);
  job.objective = Objective(fields.choice("objective", {"reinforce++", "grpo", "sft"}));
  job.full_tuning = fields.choice("tuning", {"lora", "full"}, "lora") == 1;
  job.adapter = {fields.integer("lora_rank", 8, 1, 4096), fields.number("lora_alpha", 32, 1e-6)};
  if (!job.full_tuning && !job.start.empty()) job.adapter = read_adapter_shape(job.start);
  job.epochs = fields.integer("epochs", 1, 1, 10'000);
  job.batch_size = fields.integer("batch_size", 32);
  job.seed = fields.integer("seed", 0, 0, std::int64_t{1} << 53);
  job.learning_rate = fields.number("learning_rate", job.full_tuning ? 1e-6 : 1e-4);
  job.warmup = fields.number("warmup", 0.05, 0, 1);
  job.beta1 = fields.number("beta1", 0.9, 0, 0.999999);
  job.beta2 = fields.number("beta2", 0.95, 0, 0.999999);
  job.weight_decay = fields.number("weight_decay", 0.1);
  job.max_grad_norm = fields.number("max_grad_norm", 1, 1e-9);
  job.clip = fields.number("clip", 0.2);
  job.kl = fields.number("kl", 0.02);
  job.checkpoint_seconds = fields.number("checkpoint_seconds", 300);
  if (fields.has("max_tokens")) job.max_tokens = fields.integer("max_tokens");
  if (fields.has("pack_tokens")) job.pack_tokens = fields.integer("pack_tokens");
  if (fields.has("precision")) job.bf16 = fields.choice("precision", {"fp32", "bf16"}) == 1;
  if (fields.has("device")) job.cuda = fields.choice("device", {"cpu", "cuda"}) == 1;
  if (fields.has("gradient_checkpointing")) {
    job.gradient_checkpointing = fields.flag("gradient_checkpointing");
  }
  return job;
}

AdapterShape read_adapter_shape(const Path& folder) {
  const Fields config(folder / "adapter_config.json");
  config.choice("peft_type", {"LORA"});
  if (config.flag("use_rslora") || config.flag("use_dora") ||
      !config.object("rank_pattern").members().empty() ||
      !config.object("alpha_pattern").members().empty()) {
    throw config.wrong("only plain LoRA, with one rank and one alpha, is supported");
  }
  return {config.integer("r", {}, 1, 4096), config.number("lora_alpha", {}, 1e-6)};
}

double learning_rate_at(const Job& job, std::int64_t step, std::int64_t steps) {
  const auto now = static_cast<double>(step), all = static_cast<double>(steps);
  const auto warm = std::floor(job.warmup * all);
  if (now < warm) return job.learning_rate * (now + 1) / (warm + 1);
  return job.learning_rate * (1 + std::cos(std::numbers::pi * (now - warm) / (all - warm))) / 2;
}

}  // namespace orrery::trainer
