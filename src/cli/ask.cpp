#include <unistd.h>

#include <memory>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/transcript.hpp"
#include "cli/workbench.hpp"
#include "episode/record.hpp"
#include "episode/support.hpp"

namespace orrery {
namespace {

constexpr std::string_view caution =
    "This is a model's reasoning, not an established result: verify it before you rely on it.";

struct AskOptions {
  Options common;
  Method method;
  ToolFlags tools;
  FileFlags files;
  Question question;
  std::vector<std::string> images;
};

Question read_question(const AskOptions& options) {
  Question question = options.question;
  std::string place = "the question";
  if (question.text == "-" || (question.text.empty() && !isatty(STDIN_FILENO))) {
    place = "standard input";
    question.text = read_all(STDIN_FILENO, place, max_question_bytes);
  } else if (std::error_code none; std::filesystem::is_regular_file("/dev/stdin", none)) {
    notice(
        "standard input is not read when the question is an argument; --file gives data to the "
        "tools");
  }
  question.text = trim(decode_text(question.text, place));
  if (question.text.empty()) {
    throw bad_input("the question is empty; give it as an argument or on standard input");
  }
  for (auto& option : question.options) option = trim(decode_text(option, "--option"));
  if (const auto problem = problem_with_options(question); !problem.empty())
    throw bad_input("{}", problem);
  question.unit = decode_text(question.unit, "--unit");
  question.discipline = decode_text(question.discipline, "--discipline");
  question.id = decode_text(question.id, "--id");
  if (!options.common.recorded.empty() && question.id.empty()) {
    throw bad_input("recorded replies are found by the question's id; give it with --id");
  }
  for (const auto& path : options.images) question.images.push_back(load_image(path));
  question.images = fit_together(std::move(question.images));
  // The id keeps one question's tool results from another's.
  if (question.id.empty()) question.id = sha256(dump_json(to_json(question))).substr(0, 16);
  return question;
}

Json result_json(const State& state, const Gateway& gateway, Money cost) {
  const Submit* submit = state.submission();
  JsonObject json{{"answer", nullptr}, {"ending", submit ? name_of(submit->ending) : "unfinished"}};
  if (submit && submit->ending == Ending::Answered) {
    const CrossCheck check = cross_check(state);
    json["answer"] = submit->answer;
    if (submit->confidence) json["confidence"] = *submit->confidence;
    json["cross_checked"] = check.done;
    json["cross_check"] = check.summary;
  }
  json["steps"] = std::move(to_json(state).at("steps"));
  json["cost_usd"] = cost.usd();
  json["spent_usd"] = gateway.spent().usd();
  json["run"] = gateway.run().id;
  json["caution"] = caution;
  return json;
}

void print_result(const State& state, const Gateway& gateway, Money cost) {
  const bool answered = state.submission()->ending == Ending::Answered;
  print_line(Stream::Err, "");
  if (answered) print_conclusion(state);
  const auto calls = calls_of(state).size();
  const auto paid = gateway.spent() == cost ? "" : fmt::format(" ({} paid now)", gateway.spent());
  print_line(
      answered ? Stream::Out : Stream::Err,
      fmt::format("{} {}{} for {} model call{}; run {}", styled(Stream::Out, Style::Bold, "Cost:"),
                  cost, paid, calls, calls == 1 ? "" : "s", gateway.run().id));
  if (answered) print_line(Stream::Out, styled(Stream::Out, Style::Dim, caution));
}

Error why_unanswered(const State& state) {
  const auto& reason = state.steps.back().action.reasoning;
  const Failure* failure = fatal_failure(state);
  if (state.submission()->ending == Ending::Truncated) {
    return failed("no answer. {}; raise its max_output_tokens in orrery.toml", reason);
  }
  if (!failure) return failed("no answer. {}; --fresh asks anew", reason);
  if (failure->kind == Failure::Kind::Unusable) return bad_input("{}", reason);
  if (failure->kind == Failure::Kind::Rejected) return failed("{}", reason);
  return stopped("{}. Repeat the command to go on from there", reason);
}

int ask(const AskOptions& options) {
  State state{.question = read_question(options)};
  Workbench bench(options.common, Interrupts::PaidCalls::Abandon);
  bench.check_method(options.method);
  auto files = options.files.read();
  const Toolbox toolbox = bench.open_toolbox(options.method, options.tools);
  if (!files.empty() && toolbox.tools().empty()) {
    throw bad_input("--file needs tools, since only tools read files");
  }
  const Roster roster = bench.open_roster(options.method);
  const Policy policy = options.method.policy(roster);
  if (!state.question.images.empty()) options.method.check_figures(roster);
  JsonObject settings = options.method.settings(roster, bench.prompts);
  settings["tools"] = toolbox.identity();
  for (const auto& file : files) {
    state.question.files.push_back(file.path);
    settings["file " + file.path] = sha256(file.bytes);
  }
  settings["question"] = to_json(state.question);
  const auto title = clip(collapse_space(state.question.text), 80);
  Gateway gateway = bench.open_gateway(bench.open_run("ask", title, std::move(settings)), false);

  Caller caller(gateway, state.question.id, 0);
  Instance tools = open_instance(toolbox, caller, std::move(files));
  const auto finish = [&] {
    save_episode(bench.store, gateway.run().id, episode_row(state, caller.cost()));
    options.files.save(tools);
    if (bench.options.json) {
      print_line(Stream::Out, dump_json(result_json(state, gateway, caller.cost())));
    }
  };
  try {
    set_status_line("choosing the first step…");
    play(state, policy, {roster, bench.prompts, caller, tools}, live_transcript());
  } catch (const Error& error) {
    if (error.kind() == Error::Kind::Stopped) finish();
    throw;
  }
  finish();
  if (!bench.options.json) print_result(state, gateway, caller.cost());
  if (state.submission()->ending != Ending::Answered) throw why_unanswered(state);
  return 0;
}

}  // namespace

void add_ask(const CommandLine& program) {
  const auto options = std::make_shared<AskOptions>();
  const auto command =
      program.command("ask", "Answer one question", [options] { return ask(*options); });
  Question& question = options->question;
  command.add("[QUESTION]", question.text, "The question; without it, or with -, standard input");
  command.add("--option TEXT", question.options, "A choice, lettered from A; repeat it for each");
  command.add("--multiple", question.multiple, "Several options may be right");
  command.add("--image FILE", options->images, "A figure; repeat it for more");
  command.add("--unit UNIT", question.unit, "The unit that the answer should have");
  command.add("--discipline NAME", question.discipline, "For the router: as its dataset names it");
  command.add("--id ID", question.id, "With --recorded: the question's id in the recording");
  options->files.add_to(command);
  options->tools.add_to(command);
  options->common.add_expert_flags(command);
  options->common.add_method_flags(command, options->method);
  options->common.add_call_flags(command, 1);
  command.footer(
      "Examples:\n"
      "  orrery ask \"What is the energy of a 532 nm photon, in eV?\"\n"
      "  orrery ask \"Which phase is this?\" --image xrd.png --option anatase --option rutile \\\n"
      "      --orchestrator openai/gpt-5.4-nano --expert openai/gpt-5.4 --budget 0.5");
}

}  // namespace orrery
