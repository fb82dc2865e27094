#include "evaluation/export_recording.hpp"

#include <zlib.h>

#include <map>
#include <set>

#include "base/console.hpp"
#include "base/error.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "episode/state.hpp"
#include "evaluation/export.hpp"
#include "models/recorded.hpp"
#include "store/calls.hpp"

namespace orrery {
namespace {

class GzipLines {
 public:
  explicit GzipLines(const Path& path) : path_(path), file_(gzopen(path.c_str(), "wbe"), gzclose) {
    check(file_ != nullptr);
  }
  void add(const Json& json) {
    const auto line = dump_json(json) + '\n';
    check(gzfwrite(line.data(), line.size(), 1, file_.get()) == 1);
  }
  void finish() { check(gzclose(file_.release()) == Z_OK); }

 private:
  void check(bool written) const {
    if (!written) throw failed("cannot write {}: {}", path_.string(), system_error_text());
  }
  Path path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

std::string recorded_name(std::string_view name) {
  constexpr std::string_view prefix = "recorded/";
  return std::string(name.starts_with(prefix) ? name.substr(prefix.size()) : name);
}

Json question_record(Store& store, const Json& episode, const Path& folder) {
  const Json& question = json_at(episode, "/question");
  JsonObject record;
  record["id"] = json_at(episode, "/id");
  record["question"] = json_at(question, "/text");
  record["options"] = json_at(question, "/options");
  record["answer"] = json_at(episode, "/gold/answer");
  record["discipline"] = json_at(episode, "/discipline");
  for (const std::string_view pointer :
       {"/source", "/question/unit", "/gold/kind", "/gold/steps"}) {
    const Json& value = json_at(episode, pointer);
    if (!as_text(value).empty()) record[split(pointer, '/').back()] = value;
  }
  if (flag_at(question, "/multiple")) record["multiple"] = true;
  JsonArray images;
  for (const auto& hash : array_at(question, "/images")) {
    const auto figure = find_blob(store, as_text(hash));
    if (!figure)
      throw bad_input("the store lacks this run's figures: no live model was shown them");
    const auto name =
        fmt::format("images/{}.{}", as_text(hash), split(figure->media_type, '/').back());
    make_folder(folder / "images");
    if (!exists(folder / name)) write_file(folder / name, figure->bytes);
    images.emplace_back(name);
  }
  if (!images.empty()) record["images"] = std::move(images);
  return record;
}

Json reply_record(std::string_view id, const Call& call) {
  const Usage usage = call.reply->usage.value_or(Usage{});
  JsonObject record{{"id", id},
                    {"model", recorded_name(call.model)},
                    {"response", call.reply->text},
                    {"input_tokens", usage.prompt()},
                    {"output_tokens", usage.output},
                    {"cost_usd", call.cost.usd()}};
  if (call.reply->finish != Finish::Done) record["finish"] = name_of(call.reply->finish);
  return record;
}

void write_recording(Store& store, const Run& run, const Path& folder) {
  GzipLines questions(folder / "test.jsonl.gz");
  GzipLines responses(folder / "responses.jsonl.gz");
  std::size_t left_out = 0;
  std::size_t replies = 0;
  for (const auto& row : list_episodes(store, run.id)) {
    if (row.epoch > 0) continue;
    if (row.outcome == Outcome::Unfinished) {
      ++left_out;
      continue;
    }
    const Json episode = episode_json(store, run, row);
    questions.add(question_record(store, episode, folder));
    std::set<std::string> heard;
    for (const auto& step : state_from_json(episode).steps) {
      if (!step.call || !step.call->reply || step.delegation()->view != View::WholeQuestion)
        continue;
      if (heard.insert(step.call->model).second)
        responses.add(reply_record(row.question_id, *step.call));
    }
    replies += heard.size();
  }
  if (replies == 0)
    throw bad_input("run {} has no reply to a whole question; export a profile", run.id);
  if (left_out > 0) notice(fmt::format("{} unfinished questions are left out", left_out));
  questions.finish();
  responses.finish();

  JsonObject prices;
  for (const auto& expert : array_at(run.settings, "/experts")) {
    JsonObject price = object_at(expert, "/price");
    price["source"] = fmt::format("Orrery run {}, {}", run.id, run.created_at);
    prices[recorded_name(text_at(expert, "/name"))] = std::move(price);
  }
  write_file(folder / "prices.json", dump_json(prices) + '\n');
  write_file(folder / "format.json", dump_json(JsonObject{{"version", recording_version}}) + '\n');
}

}  // namespace

void export_recording(Store& store, const Run& run, const Path& folder) {
  if (folder.empty()) throw bad_input("the recorded format is a folder; name it with --out");
  const Path target = weakly_canonical(absolute(folder) / "").parent_path();
  const auto alone = store.claims().claim(sha256(target.string()), {});
  if (exists(target) && !(is_directory(target) && is_empty(target))) {
    throw bad_input("{} exists already; name a new folder", folder.string());
  }
  const Path draft = target.string() + ".orrery.part";
  remove_all(draft);  // A killed export may have left it.
  make_folder(draft);
  try {
    write_recording(store, run, draft);
    rename(draft, target);
  } catch (...) {
    remove_all(draft);
    throw;
  }
}

}  // namespace orrery
