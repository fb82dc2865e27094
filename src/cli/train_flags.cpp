#include "cli/train_flags.hpp"

#include <algorithm>

#include "base/console.hpp"
#include "base/text.hpp"
#include "cli/benchmark.hpp"

namespace orrery {
namespace {

constexpr std::array set_by_us{"model", "samples",   "output", "objective", "start",
                               "log",   "reference", "tuning", "seed"};
// They change how fast a job runs, and may change between its invocations.
constexpr std::array not_deciding{"device", "pack_tokens", "gradient_checkpointing",
                                  "checkpoint_seconds"};

JsonObject job_settings(const TrainFlags& flags) {
  JsonObject job;
  auto settings = flags.settings;
  std::ranges::sort(settings);
  for (const std::string& setting : settings) {
    const auto equals = setting.find('=');
    if (equals == setting.npos) throw bad_input("--trainer takes KEY=VALUE, not \"{}\"", setting);
    const auto key = setting.substr(0, equals), value = setting.substr(equals + 1);
    if (std::ranges::contains(set_by_us, key)) throw bad_input("--trainer cannot set {}", key);
    job[key] = parse_json(value).value_or(Json(value));
  }
  if (flags.learning_rate) job["learning_rate"] = *flags.learning_rate;
  if (flags.epochs) job["epochs"] = *flags.epochs;
  if (flags.batch_size) job["batch_size"] = *flags.batch_size;
  if (flags.lora_rank) job["lora_rank"] = *flags.lora_rank;
  return job;
}

}  // namespace

void TrainFlags::add_to(const CommandLine& command) {
  command.add("--model MODEL", model,
              "A hub id, a folder (a trained one too), or a model of the configuration that is "
              "local or on your vLLM");
  command.add("--out DIR", out, "Where to write the adapter, the logs and the checkpoints");
  const auto training = command.group("TRAINING");
  training.add("--weights MODEL", weights,
               "The hub id or folder of its safetensors, if --model does not tell");
  training.add("--learning-rate RATE", learning_rate, 1e-12, 1, "At its peak (default 1e-4)");
  training.add("--epochs N", epochs, 1, 10'000, "Passes over a round's samples (default 1)");
  training.add("--batch-size N", batch_size, 1, 1'000'000, "Samples a step (default 32)");
  training.add("--lora-rank N", lora_rank, 1, 4096, "Of the adapter (default 8)");
  training.add("--trainer KEY=VALUE", settings,
               "Another setting of the trainer, such as kl=0.05; repeat it for more");
  training.add("--launcher COMMAND", launcher,
               "Starts the trainer, such as \"torchrun --nproc-per-node 8 --no-python\"");
}

Options TrainFlags::seat_model(Options options) const {
  if (model.empty()) throw bad_input("name the model to train with --model");
  if (out.empty()) throw bad_input("name the folder to write with --out");
  const Setting configuration = Options(options).read_configuration();
  const Catalogue catalogue(configuration);
  const auto is_provider_in = [&](const Setting& file) {
    const Setting* providers = file.find("providers");
    return providers && providers->find(split(model, '/').front());
  };
  const bool is_named = catalogue.is_configured(model) || is_provider_in(catalogue.built_in()) ||
                        is_provider_in(configuration);
  options.orchestrator = is_named ? model : "local/" + model;
  return options;
}

Trainee TrainFlags::open_trainee(Workbench& bench) const {
  return {bench.models.resolve(bench.options.orchestrator), weights,
          bench.interrupts.stops().drain};
}

Training TrainFlags::open_training(Workbench& bench, const Trainee& trainee,
                                   std::string_view method, const std::string& title,
                                   JsonObject training) const {
  Training::Options options{
      .out = (weakly_canonical(std::filesystem::absolute(out)) / "").parent_path(),
      .job = job_settings(*this),
      .prompts = bench.prompts.to_json({method, "question", "tools"})};
  if (const auto words = collapse_space(launcher); !words.empty()) {
    for (const auto word : split(words, ' ')) options.launcher.emplace_back(word);
  }
  JsonObject deciding = options.job;
  for (const auto* key : not_deciding) deciding.stable_erase(key);
  options.job["seed"] = bench.options.seed.value_or(0) % (std::int64_t{1} << 53);
  training["out"] = options.out.string();
  training["model"] = describe(*trainee.serve(trainee.start()).model);
  training["weights"] = trainee.weights().name();
  training["trainer"] = std::move(deciding);
  training["prompts"] = options.prompts;
  Run run = bench.open_run("train", title, {{"method", method}, {"training", training}});
  return {bench.store, std::move(run), trainee, std::move(options), bench.interrupts.stops().drain};
}

void TrainFlags::work_and_report(Training& training, bool as_json, const std::string& usage,
                                 const Money& spent, const std::function<void()>& work) const {
  const auto print = [&] {
    Report report = training.log().report();
    report.json["spent_usd"] = spent.usd();
    auto& rows = report.tables.front().rows;
    rows.push_back({"Paid now", format_as(spent)});
    if (training.log().best_round() >= 0) {
      rows.push_back({"To use it", fmt::format("--orchestrator local/{}{}", out, usage)});
    }
    print_report(report, as_json);
  };
  try {
    work();
  } catch (const Error& error) {
    set_status_line("");
    if (error.kind() == Error::Kind::Stopped) print();
    throw;
  }
  print();
}

}  // namespace orrery
