// Usage: drive-instance JOB_JSON
// Makes a job's `calls` ([name, arguments] each) in `tasks` instances, `threads` (a divisor) at a
// time, and prints their results with timings. Optional: `store`, `draw`, `seed`, `toolkits`,
// `configuration` (TOML), `files` (name: text), `out` and `repeat` (the last call).
#include "tools/instance.hpp"

#include <barrier>

#include "base/clock.hpp"
#include "base/console.hpp"
#include "base/parallel.hpp"

namespace orrery {
namespace {

double seconds_of(const auto& work) {
  const auto start = Clock::now();
  work();
  return Seconds(Clock::now() - start).count();
}

Toolbox open_toolbox(const Json& job) {
  ToolSources sources{.configuration = parse_toml(text_at(job, "/configuration"), "job")};
  for (const auto& file : array_at(job, "/toolkits")) sources.python.push_back({as_text(file)});
  return {sources, {}};
}

JsonObject run_task(const Json& job, Instance& instance) {
  JsonArray results;
  JsonArray seconds;
  const auto& calls = array_at(job, "/calls");
  for (const auto& call : calls) {
    seconds.emplace_back(seconds_of(
        [&] { results.push_back(to_json(instance.call(text_at(call, "/0"), call.at(1)))); }));
  }
  const double repeating = seconds_of([&] {
    const auto& last = calls.back();
    for (auto left = integer_at(job, "/repeat"); left > 0; --left) {
      instance.call(last.at(0).as_string(), last.at(1));
    }
  });
  if (const auto out = text_at(job, "/out"); !out.empty()) instance.save_outputs(out);
  return {{"results", results}, {"seconds", seconds}, {"repeat_seconds", repeating}};
}

JsonObject run(const Json& job) {
  std::optional<Store> store;
  if (const auto folder = text_at(job, "/store"); !folder.empty()) store.emplace(folder);
  JsonObject report;
  const Toolbox toolbox = open_toolbox(job);
  JsonArray tasks(std::max<std::int64_t>(integer_at(job, "/tasks"), 1));
  const auto threads = std::max<std::int64_t>(integer_at(job, "/threads"), 1);
  std::barrier all_alive(threads);
  parallel_for(tasks.size(), threads, [&](std::size_t task) {
    Instance::Options options{.store = store ? &*store : nullptr,
                              .draw = fmt::format("{} {}", text_at(job, "/draw"), task),
                              .seed = static_cast<std::uint32_t>(integer_at(job, "/seed") + task)};
    for (const auto& [name, text] : object_at(job, "/files")) {
      options.files.push_back({name, as_text(text)});
    }
    Instance instance(toolbox, std::move(options));
    tasks[task] = run_task(job, instance);
    all_alive.arrive_and_wait();
  });
  report["tasks"] = std::move(tasks);
  return report;
}

}  // namespace
}  // namespace orrery

int main(int, char** arguments) try {
  using namespace orrery;
  print_line(Stream::Out, dump_json(run(parse_json(arguments[1]).value())));
} catch (const orrery::Error& error) {
  orrery::notice(error.what());
  return static_cast<int>(error.kind());
}
