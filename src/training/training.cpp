#include "training/training.hpp"

#include <map>

#include "base/console.hpp"
#include "base/text.hpp"
#include "models/local/adapter.hpp"

namespace orrery {
namespace {

constexpr Seconds between_notices{30};

void write_prompts(const Json& prompts, const Path& folder) {
  std::map<std::string, std::string> files;
  for (const auto& [name, text] : prompts.as_object()) {
    const auto words = split(name, '.');
    // A JSON string is a TOML string too.
    files[fmt::format("{}.toml", words.front())] +=
        fmt::format("{} = {}\n", words.back(), dump_json(text));
  }
  make_folder(folder);
  for (const auto& [file, text] : files) write_file(folder / file, text);
}

void copy_whole(const Path& from, const Path& to) {
  const Path draft = Path(to).concat(".part");
  copy_file(from, draft, std::filesystem::copy_options::overwrite_existing);
  rename(draft, to);
}

}  // namespace

Training::Training(Store& store, Run run, const Trainee& trainee, Options options,
                   std::stop_token stop)
    : trainee_(trainee),
      options_(std::move(options)),
      stop_(std::move(stop)),
      log_(store, std::move(run), options_.out, stop_),
      trainer_(options_.launcher, stop_) {
  if (log_.round(0).as_object().empty()) check_trainable();
}

Path Training::folder_of(int round) const {
  return options_.out / "rounds" / fmt::to_string(round);
}

Path Training::adapter_before(int round) const {
  while (--round >= 0) {
    if (flag_at(log_.round(round), "/has_adapter")) return folder_of(round) / "adapter";
  }
  return trainee_.start();
}

const Served& Training::policy_before(int round) {
  if (const Path adapter = adapter_before(round); !served_ || adapter != served_adapter_) {
    served_.reset();
    served_ = trainee_.serve(adapter);
    served_adapter_ = adapter;
  }
  return *served_;
}

Path Training::write_job(const Path& folder, Objective objective, const JsonObject& more) const {
  JsonObject job{{"model", trainee_.weights().folder().string()},
                 {"samples", "samples.jsonl"},
                 {"output", "adapter"},
                 {"objective", name_of(objective)}};
  job.insert(options_.job.begin(), options_.job.end());
  for (const auto& [key, path] : more) {
    if (!as_text(path).empty()) job[key] = path;
  }
  write_file(folder / "job.json", dump_json(job) + '\n');
  return folder / "job.json";
}

void Training::check_trainable() {
  const TemporaryFolder folder;
  {
    const ChatTokenizer tokenizer(*policy_before(0).model, trainee_.weights(), stop_);
    SampleFile(folder.path() / "samples.jsonl", tokenizer, trainee_.weights()).finish();
  }
  const Path samples = folder.path() / "samples.jsonl";
  write_file(samples, read_text(samples) + R"({"tokens": [0, 0], "spans": [[1, 2]]})" + '\n');
  served_.reset();  // The trainer counts the memory that is free.
  trainer_.check(write_job(folder.path(), Objective::Sft, {{"start", trainee_.start().string()}}));
}

void Training::show_progress(const std::string& line) {
  set_status_line(line);
  if (!is_terminal(Stream::Err) && Clock::now() - noticed_ >= between_notices) {
    noticed_ = Clock::now();
    notice(line);
  }
}

void Training::note_event(int round, const Json& event) {
  const auto kind = text_at(event, "/event");
  const auto count = [&](std::string_view pointer) { return integer_at(event, pointer); };
  if (kind == "plan") {
    steps_.resize(std::min<std::size_t>(steps_.size(), count("/resumed_at")));
    JsonObject counts;
    for (const auto* key : {"trained", "tied", "unscored", "too_long"}) counts[key] = event.at(key);
    log_.update(round, counts);
    // Later rounds would be bought for nothing as well. After the first, it may be chance.
    if (round <= 1 && count("/trained") == 0 && count("/too_long") > 0) {
      throw bad_input(
          "round {}: nothing is left to learn from, since {} samples are too long for the model's "
          "context, or for the trainer's max_tokens",
          round, count("/too_long"));
    }
    if (count("/too_long") > 0) {
      notice(fmt::format("round {}: {} samples are too long, and are left out", round,
                         count("/too_long")));
    }
    if (count("/trained") == 0) return;
    notice(fmt::format("round {}: training on {} of {} samples, in {} steps", round,
                       count("/trained"), count("/samples"), count("/steps")));
  } else if (kind == "scoring") {
    show_progress(fmt::format("round {}: scoring with the {} policy, {}/{}", round,
                              text_at(event, "/policy"), count("/done"), count("/packs")));
  } else if (kind == "step") {
    JsonObject step;
    for (const auto* key : {"step", "loss", "kl", "clip_share"}) step[key] = event.at(key);
    steps_.push_back(std::move(step));
    log_.update(round, {{"steps", steps_}});
    const auto number = [&](std::string_view pointer) {
      return number_at(event, pointer).value_or(0);
    };
    show_progress(fmt::format("round {}: step {}/{}, loss {:.4f}, KL {:.4f}, {} clipped", round,
                              count("/step"), count("/steps"), number("/loss"), number("/kl"),
                              percent(number("/clip_share"))));
  } else if (kind == "done") {
    set_status_line("");
    log_.update(round, {{"total_steps", count("/total_steps")}});
  }
}

bool Training::teach(int round, Objective objective,
                     const std::function<void(SampleFile&)>& write) {
  const Json begun = log_.round(round);
  if (begun.as_object().contains("has_adapter")) return flag_at(begun, "/has_adapter");
  const Path folder = folder_of(round);
  if (!begun.as_object().contains("samples") || !exists(folder / "samples.jsonl")) {
    make_folder(folder);
    const ChatTokenizer tokenizer(*policy_before(round).model, trainee_.weights(), stop_);
    SampleFile samples(folder / "samples.jsonl", tokenizer, trainee_.weights());
    write(samples);
    log_.update(round, samples.finish());
    if (const auto count = integer_at(log_.round(round), "/mismatched")) {
      notice(
          fmt::format("round {}: {} examples are left out, since their tokens are not those of "
                      "inference",
                      round, count));
    }
  }
  served_.reset();
  steps_ = array_at(begun, "/steps");
  // After a warm-up, which is round 0, that is what the policy is held to.
  const Path job = write_job(folder, objective,
                             {{"start", adapter_before(round).string()},
                              {"reference", adapter_before(std::min(round, 1)).string()},
                              {"log", "../../tensorboard/train"}});
  const bool has_learnt = integer_at(log_.round(round), "/samples") > 0 &&
                          trainer_.train(job, [&](const Json& event) { note_event(round, event); });
  if (has_learnt) trainee_.finish_adapter(folder / "adapter");
  log_.update(round, {{"has_adapter", has_learnt}});
  return has_learnt;
}

void Training::finish_round(int round, const JsonObject& validation) {
  JsonObject fields{{"finished", true}};
  if (!validation.empty()) {
    fields["validation"] = validation;
    std::int64_t step = 0;
    for (int i = 0; i <= round; ++i)
      step = std::max(step, integer_at(log_.round(i), "/total_steps"));
    for (const auto* tag : {"return", "accuracy", "mean_cost_usd"}) {
      trainer_.log(options_.out / "tensorboard/validation", step, tag,
                   validation.at(tag).to_number<double>());
    }
  }
  log_.update(round, fields);
  publish();
}

bool Training::publish() {
  const int best = log_.best_round();
  if (best < 0) return false;
  write_prompts(options_.prompts, options_.out / "prompts");
  for (const auto file : {peft_config, peft_weights, gguf_adapter}) {
    copy_whole(folder_of(best) / "adapter" / file, options_.out / file);
  }
  return true;
}

}  // namespace orrery
