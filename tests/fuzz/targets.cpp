#include "tests/fuzz/targets.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <numeric>

#include "base/loose_json.hpp"
#include "base/setting.hpp"
#include "base/text.hpp"
#include "episode/expert.hpp"
#include "episode/model_json.hpp"
#include "episode/tool_use.hpp"
#include "forge/scene.hpp"
#include "grading/answer.hpp"
#include "grading/expression.hpp"
#include "grading/grade.hpp"
#include "models/local/safetensors.hpp"
#include "models/providers/response.hpp"
#include "plan/tensor_header.hpp"
#include "policies/action_format.hpp"
#include "questions/datasets/cells.hpp"
#include "questions/records.hpp"
#include "toolkits/common/formula.hpp"
#include "toolkits/common/syntax.hpp"
#include "tools/arguments.hpp"
#include "units/notation.hpp"
#include "units/unit.hpp"

namespace orrery::fuzz {
namespace {

void expect(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

bool is_utf8(std::string_view text) { return valid_utf8_prefix(text).size() == text.size(); }

void expect_storable(const Json& json) {
  expect(parse_json(dump_json(json)).has_value(), "what is stored can be read back");
}

// Nothing if `read` refuses its input as bad. Any other exception is a finding.
template <class Read>
auto unless_refused(const Read& read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const Error& error) {
    expect(error.kind() == Error::Kind::BadInput, "a refusal blames the input");
    expect(is_utf8(error.what()), "a refusal is UTF-8");
  } catch (const trainer::Refusal& refusal) {
    expect(refusal.status == trainer::Refusal::BadInput, "a refusal blames the input");
  }
  return std::nullopt;
}

// The first line, and all after it.
std::pair<std::string_view, std::string_view> head_and_rest(std::string_view input) {
  const auto head = input.substr(0, input.find('\n'));
  return {head, input.substr(std::min(input.size(), head.size() + 1))};
}

Path file_with(std::string_view name, std::string_view bytes) {
  static const TemporaryFolder folder;
  std::ofstream(folder.path() / name) << bytes;
  return folder.path() / name;
}

Json with_doubles(Json json) {
  if (json.is_number()) return json.to_number<double>();
  if (auto* items = json.if_array()) {
    for (auto& item : *items) item = with_doubles(std::move(item));
  } else if (auto* members = json.if_object()) {
    for (auto& member : *members) member.value() = with_doubles(std::move(member.value()));
  }
  return json;
}

// Boost.JSON is the oracle.
void check_json(std::string_view input) {
  const auto strict = parse_json(input);
  const auto loose = parse_loose_json(input);
  const auto own = unless_refused([&] { return trainer::Json::parse(input, "input").dump(); });
  if (!strict) return;
  expect(input.contains('\\') || loose == strict, "loose reading changes only escapes");
  const auto written = dump_json(with_doubles(*strict));
  const auto reread = with_doubles(parse_json(written).value());
  expect(!own || with_doubles(parse_json(*own).value()) == reread, "the trainer reads the same");
  expect(unless_refused([&] { return trainer::Json::parse(written, "input"); }).has_value(),
         "the trainer reads what we write");
}

void check_toml(std::string_view input) {
  const auto text = valid_utf8_prefix(input);
  if (const auto file = unless_refused([&] { return parse_toml(text, "input"); })) {
    expect_storable(file->value);
  }
}

const Question choice{.text = "Which makes ATP?",
                      .options = {"Nucleus", "2.5 eV", "Mitochondrion", "None of these"}};

void check_action(std::string_view input) {
  static const ModelSpec expert{.name = "lab"};
  static const Tool tool;
  static const Turn turn{.offered = {&expert}, .tools = {&tool}};
  const auto text = valid_utf8_prefix(input);
  State state{.steps = {{.action = {Delegate{"lab"}}, .finding = {.ending = Ending::Answered}}}};
  const auto stored = [&](std::string_view reply) {
    const auto action = read_action(reply, state, turn);
    State episode;
    if (action) episode.steps.push_back({.action = *action});
    return to_json(episode);
  };
  for (const auto& question : {Question{}, choice}) {
    state.question = question;
    const Json episode = stored(text);
    expect_storable(episode);
    const auto model = text_at(episode, "/steps/0/model");
    expect(model.empty() || model == "lab", "only an expert on offer is asked");
    expect(stored(fmt::format("So {{x}}:\n```json\n{}\n```", text)) == episode,
           "prose and a fence change nothing");
  }
}

void check_text_call(std::string_view input) {
  const auto text = valid_utf8_prefix(input);
  const Json arguments = read_arguments(Json(text));
  const auto exact = parse_json(text).value_or(nullptr);
  expect(!exact.is_object() || arguments == exact, "valid JSON is taken at its word");
  expect_storable(to_json(Step{.action = {CallTool{"tool", arguments}}}));
  if (const auto call = find_json_object(text, {"tool"})) {
    expect(call->as_object().contains("tool"), "the object has the key");
  }
}

void check_finding(std::string_view input) {
  const Call call{.reply = Reply{.text = std::string(valid_utf8_prefix(input))}};
  const auto found = read_finding(call, View::SubQuestion, choice);
  expect(is_utf8(found.answer) && is_utf8(found.evidence), "a finding is UTF-8");
  expect(found.answer.size() + found.evidence.size() < 6010, "a finding is bounded");
  const double confidence = found.confidence.value_or(0);
  expect(confidence >= 0 && confidence <= 1, "confidence is from 0 to 1");
}

void check_choice(std::string_view input) {
  const auto reply = valid_utf8_prefix(input);
  Question question = choice;
  question.multiple = reply.size() % 2 == 1;
  const auto letters = extract_answer(reply, question);
  const auto verdict = grade(reply, question, {.answer = "C"});
  expect(verdict.correct() == (letters == "C"), "grading agrees with extraction");
  expect_storable(to_json(verdict));
  if (!letters) return;
  expect(!letters->empty() && std::ranges::includes(std::string_view("ABCD"), *letters) &&
             std::ranges::is_sorted(*letters) && (question.multiple || letters->size() == 1),
         "an answer is letters on offer, in order");
}

// The first line is the gold, and the rest a reply.
void check_answer(std::string_view input) {
  const auto [head, reply] = head_and_rest(valid_utf8_prefix(input));
  const Gold gold{.answer = parse_json(head).value_or(Json(head))};
  const Question question{.unit = input.size() % 4 == 0 ? "kJ/mol" : ""};
  const auto verdict = grade(reply, question, gold);
  expect(verdict.score() >= 0 && verdict.score() <= 1, "a score is from 0 to 1");
  expect(!verdict.correct() || !gold_problem(question, gold), "a bad gold earns nothing");
  expect_storable(to_json(verdict));
  expect(compare_answers(head, reply, question) == compare_answers(reply, head, question),
         "agreement is symmetric");
}

void check_expression(std::string_view input) {
  const auto plain = plain_notation(input);
  expect(!is_utf8(input) || is_utf8(plain), "plain notation is UTF-8");
  std::string_view rest = plain;
  const auto value = grading::take_value(rest);
  expect(plain.ends_with(rest) && (!value || rest.size() < plain.size()), "a value is a prefix");
  const auto bare = grading::evaluate(plain, {});
  const auto bracketed = grading::evaluate("(" + plain + ")", {});
  if (!bare || !bracketed || std::isnan(std::abs(bare->value))) return;
  expect(bare->value == bracketed->value, "brackets around it change nothing");
}

// The first line is a unit, and the rest a quantity.
void check_quantity(std::string_view input) {
  const auto [text, quantity] = head_and_rest(valid_utf8_prefix(input));
  const auto value = quantity_in(quantity, text);
  expect(value ? std::isfinite(*value) : is_utf8(value.error()), "a value or a readable error");
  const auto unit = parse_unit(text);
  if (!unit) return;
  expect(std::isnormal(unit->factor), "a unit has a size");
  expect(std::ranges::all_of(unit->dimension, [](double power) { return std::isfinite(power); }),
         "a unit has a dimension");
  expect(convert_unit(2, text, text) == 2, "a unit converts to itself");
}

// With every operation in brackets.
std::string written(const toolkits::Syntax& syntax) {
  using enum toolkits::Syntax::Kind;
  if (syntax.kind == Number) return fmt::to_string(syntax.number);
  if (syntax.kind == Name) return syntax.name;
  std::vector<std::string> parts;
  parts.reserve(syntax.parts.size());
  for (const auto& part : syntax.parts) parts.push_back(written(part));
  if (syntax.kind == Unit) return fmt::format("({})[{}]", parts[0], syntax.name);
  if (syntax.name == "=") return parts[0] + "=" + parts[1];
  const bool is_operator = syntax.name.find_first_of("+-*/^<>=!") == 0;
  if (is_operator) return fmt::format("(({}){}({}))", parts[0], syntax.name, parts[1]);
  return fmt::format("{}({})", syntax.name, fmt::join(parts, ","));
}

void check_formula(std::string_view input) {
  const auto rewritten = [](std::string_view text) {
    return unless_refused([&] { return written(toolkits::parse_syntax(text)); });
  };
  const auto once = rewritten(valid_utf8_prefix(input));
  // Longer ones may pass the limit of nesting, and "arcarcsin" loses a prefix each time.
  if (!once || once->size() > 400 || once->contains("arc")) return;
  expect(rewritten(*once) == once, "a formula in brackets reads the same");
}

void check_species(std::string_view input) {
  const auto text = valid_utf8_prefix(input);
  const auto species = unless_refused([&] { return toolkits::parse_species(text); });
  if (!species || species->composition.empty()) return;
  bool is_plain = true;
  for (const auto& [element, count] : species->composition) {
    expect(count > 0 && std::isfinite(count), "a count is positive");
    is_plain = is_plain && count == std::floor(count) && count < 1e9;
  }
  if (!is_plain) return;
  expect(
      toolkits::parse_formula(toolkits::hill_formula(species->composition)) == species->composition,
      "the Hill formula reads the same");
}

// The first line chooses the dialect, and the rest is a response's body.
void check_stream(std::string_view input) {
  const auto [head, body] = head_and_rest(input);
  const bool is_dialect = std::ranges::contains(Registered<Dialect>::names(), head);
  const ModelSpec spec{.api = std::string(is_dialect ? head : "chat")};
  const auto read = [&](std::string text) -> Json {
    const auto reply =
        read_response({Registered<Dialect>::named(spec.api), spec, {}, "sk-0123456789"},
                      {.status = 200, .body = std::move(text)});
    expect(reply || !reply.error().message.contains("sk-0123456789"), "the key is hidden");
    const Json stored = to_json(Call{.reply = reply});
    expect_storable(stored);
    return reply ? stored : Json();
  };
  const Json reply = read(std::string(body));
  if (body.contains('\r') || !body.starts_with("data:")) return;
  expect(read(replace_all(body, "\n", "\r\n")) == reply, "line endings change nothing");
  expect(read(replace_all(body, "\n", "\n: ping\n")) == reply, "comments change nothing");
}

// The first line is the header. Without one, the input is the whole file.
void check_safetensors(std::string_view input) {
  const auto [head, values] = head_and_rest(input);
  const auto length = std::bit_cast<std::array<char, 8>>(head.size());
  const auto bytes = values.empty() ? std::string(input)
                                    : fmt::format("{}{}{}", fmt::join(length, ""), head, values);
  const Path path = file_with("model.safetensors", bytes);
  const auto header = unless_refused([&] { return trainer::read_tensor_header({path, "r"}); });
  const auto tensors = unless_refused([&] { return read_safetensors(path); });
  for (const auto& tensor : tensors.value_or(std::vector<StoredTensor>())) {
    const auto count = std::reduce(tensor.shape.begin(), tensor.shape.end(), 1L, std::multiplies());
    expect(count > 0 && count <= std::ssize(bytes), "a tensor lies within its file");
    std::vector<float> all(count);
    tensor.read(0, all);
    if (!header) continue;
    const auto& place = header->places.at(tensor.name);
    expect(place.offset == tensor.offset && place.shape == tensor.shape, "both readers agree");
  }
}

void check_arguments(std::string_view input) {
  static const std::vector tools{
      Tool{.inputs = {{"x", "energy[]", "eV"}, {"t", "temperature", "K"}, {"name", "text"}},
           .outputs = {{"x", "energy[]", "J"}, {"peaks"}},
           .schema = *parse_json(R"({"type": "object", "additionalProperties": false,
        "properties": {"x": {"type": "array", "items": {"type": "number", "minimum": -5}},
          "t": {"type": "number"}, "name": {"type": "string"}, "flag": {"type": "boolean"},
          "n": {"anyOf": [{"type": "integer", "maximum": 9}, {"enum": ["all"]}]}, "any": {},
          "tree": {"type": "array", "items": {"$ref": "#/properties/tree"}}}})")}};
  static const std::vector results{
      PastResult{tools.data(), *parse_json(R"({"x": [1e-19, 2e-19, 0, 3e-19],
        "peaks": [{"height": {"value": 20, "unit": "°C"}}]})")},
      PastResult{}};
  const auto bind = [&](const Json& given) {
    return bind_arguments(tools[0], tools[0].schema, given, {tools, results});
  };
  const auto bound = bind(parse_json(input).value_or(nullptr));
  if (!bound) return expect(is_utf8(bound.error()), "an error is UTF-8");
  for (const auto& energy : array_at(Json(*bound), "/x")) {
    expect(number_at(energy, "") >= -5, "a bound holds");
  }
  expect(bind(*bound) == bound, "bound arguments are left as they are");
}

// The first line is the file's extension.
void check_records(std::string_view input) {
  const auto [head, text] = head_and_rest(valid_utf8_prefix(input));
  const auto read = [&](std::string_view bytes) {
    return unless_refused([&] {
      JsonArray records;
      read_records(file_with(head == "csv" ? "data.csv" : "data.jsonl", bytes),
                   [&](Record& record) {
                     for (const auto& cell : record.fields.as_object()) {
                       unless_refused([&] { return as_options(cell.value()); });
                     }
                     records.push_back(std::move(record.fields));
                   },
                   {.columns = {"question", "options", "answer"}});
      return dump_json(records);
    });
  };
  const auto records = read(text);
  if (text.contains('\r')) return;
  expect(read(replace_all(text, "\n", "\r\n")) == records, "line endings change nothing");
}

void check_slots(std::string_view input) {
  const auto filled = forge::fill_slots(input, [](std::string_view name, std::string_view member) {
    return fmt::format("{{{}.{}}}", name, member);
  });
  expect(replace_all(filled, ".", "") == replace_all(input, ".", ""), "only slots are replaced");
}

}  // namespace

std::vector<std::string> Target::seeds() const {
  return parse_toml(read_text(FUZZ_SEEDS), FUZZ_SEEDS).find(name)->texts();
}

std::span<const Target> targets() {
  static constexpr auto all = std::to_array<Target>({
      {"action", check_action},
      {"text_call", check_text_call},
      {"finding", check_finding},
      {"choice", check_choice},
      {"answer", check_answer},
      {"expression", check_expression},
      {"quantity", check_quantity},
      {"formula", check_formula},
      {"species", check_species},
      {"stream", check_stream},
      {"safetensors", check_safetensors},
      {"arguments", check_arguments},
      {"records", check_records},
      {"json", check_json},
      {"toml", check_toml},
      {"slots", check_slots},
  });
  return all;
}

}  // namespace orrery::fuzz
