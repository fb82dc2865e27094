#include "models/recorded.hpp"

#include <cmath>
#include <map>
#include <unordered_map>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "questions/records.hpp"

namespace orrery {
namespace {

double amount_at(const Json& json, std::string_view pointer) {
  const auto amount = number_at(json, pointer);
  if (amount >= 0 && amount < 1e9) return *amount;
  throw bad_input("{} must be a number, 0 or more", pointer.substr(1));
}

class RecordedModel final : public Model {
 public:
  RecordedModel(const std::string& name, const Json& price)
      : spec_{.name = "recorded/" + name,
              .provider = "recorded",
              .model = name,
              .api = "recorded",
              .on_this_machine = true,
              .price = {{amount_at(price, "/input"), amount_at(price, "/output")}},
              .pools = {Pool::Strong},
              .schema = SchemaSupport::None} {}

  const ModelSpec& spec() const override { return spec_; }
  std::string identity() const override { return fmt::format("replies {:016x}", digest_); }

  std::expected<Reply, Failure> send(const Request&, const CallContext& context) override {
    const auto found = replies_.find(std::string(context.question_id));
    if (found != replies_.end()) return found->second;
    return std::unexpected(Failure{
        .message = fmt::format("no reply is recorded for the id \"{}\"", context.question_id)});
  }

  void add(const Json& record) {
    const auto id = as_text(json_at(record, "/id"));
    if (id.empty()) throw bad_input("the id is missing");
    if (!record.as_object().contains("response")) throw bad_input("the response is missing");
    const auto tokens = [&](auto pointer) { return std::llround(amount_at(record, pointer)); };
    Reply reply{
        .text = as_text(json_at(record, "/response")),
        .finish = from_name<Finish>(text_at(record, "/finish")).value_or(Finish::Done),
        .usage = Usage{.input = tokens("/input_tokens"), .output = tokens("/output_tokens")}};
    reply.charged = record.as_object().contains("cost_usd")
                        ? Money::from_usd(amount_at(record, "/cost_usd"))
                        : spec_.price.cost(*reply.usage);
    // A sum, so that the order of the lines does not matter.
    digest_ += digest_prefix(sha256(
        fmt::format("{}\n{} {}\n{}", id, reply.charged->nanos, name_of(reply.finish), reply.text)));
    if (!replies_.emplace(id, std::move(reply)).second) {
      throw bad_input("a second reply of {} to \"{}\"", spec_.model, id);
    }
  }

 private:
  ModelSpec spec_;
  std::unordered_map<std::string, Reply> replies_;
  std::uint64_t digest_ = 0;
};

}  // namespace

std::vector<ModelPointer> open_recording(const Path& folder, const std::stop_token& stop) {
  const Path prices_file = folder / "prices.json";
  const auto prices = parse_json(read_text(prices_file));
  if (!prices || object_at(*prices, "").empty()) {
    throw bad_input("{} must be a JSON object of models and their prices", prices_file.string());
  }
  if (const Path file = folder / "format.json"; exists(file)) {
    if (integer_at(parse_json(read_text(file)).value_or(nullptr), "/version") > recording_version)
      throw too_new(folder.string());
  }
  std::vector<ModelPointer> models;
  std::map<std::string, RecordedModel*, std::less<>> by_name;
  Problems problems;
  for (const auto& entry : prices->as_object()) {
    problems.attempt(fmt::format("{}, {}", prices_file.string(), std::string(entry.key())), [&] {
      auto model = std::make_shared<RecordedModel>(entry.key(), entry.value());
      by_name[entry.key()] = model.get();
      models.push_back(std::move(model));
    });
  }
  problems.throw_if_any();

  const auto take = [&](const Record& record) {
    const auto name = text_at(record.fields, "/model");
    const auto model = by_name.find(name);
    if (model == by_name.end()) throw bad_input("prices.json has no model \"{}\"", name);
    model->second->add(record.fields);
  };
  const Path plain = folder / "responses.jsonl";
  read_records(exists(plain) ? plain : folder / "responses.jsonl.gz", take, {.stop = stop});
  return models;
}

}  // namespace orrery
