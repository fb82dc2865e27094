#include "base/console.hpp"
#include "cli/commands.hpp"
#include "cli/workbench.hpp"
#include "server/server.hpp"

namespace orrery {
namespace {

constexpr double default_daily_budget = 10;
constexpr std::int64_t default_at_once = 1024;
// Less than the 30 s after which service managers usually kill.
constexpr Seconds time_to_finish{20};

struct ServeOptions {
  Options common;
  Method method;
  ToolFlags tools;
  std::string host = "127.0.0.1";
  int port = 8400;
  std::optional<double> daily_budget;
};

server::Offer offer(const Method& method, Workbench& bench) {
  method.check_options();
  Roster roster = bench.open_roster(method);
  return {method.name, method.policy(roster), std::move(roster), method.has_orchestrator()};
}

// The chosen method as "orrery", and under its own name every method that suits the models.
void add_offers(Method method, Workbench& bench, server::Desk::Options& desk) {
  desk.offers.emplace("orrery", offer(method, bench));
  // Recorded experts alone would have the default model downloaded, which nobody asked for.
  const bool has_leader = method.has_orchestrator() || bench.options.recorded.empty() ||
                          !bench.options.orchestrator.empty();
  for (const auto& name : Registered<MethodKind>::names()) {
    method.name = name;
    try {
      if (method.has_orchestrator() && !has_leader) throw bad_input("it needs --orchestrator");
      desk.offers.emplace(name, offer(method, bench));
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::BadInput) throw;
      desk.withheld[name] = error.what();
    }
  }
}

int serve(const ServeOptions& given) {
  const server::Door door(given.host, given.port);
  Workbench bench(given.common, Interrupts::PaidCalls::Await);
  const Stops signals = bench.interrupts.stops();
  std::stop_source no_more_calls;
  server::Desk::Options options{
      .toolbox = {given.tools.sources(bench.options), signals.drain},
      .address = door.url(door.port()),
      .request_budget = Money::from_usd(bench.options.budget_usd()),
      .daily_budget = Money::from_usd(given.daily_budget.value_or(default_daily_budget)),
      .seed = bench.options.seed.value_or(0),
      .most_at_once = bench.options.threads(),
      .stops = {no_more_calls.get_token(), signals.abort}};
  add_offers(given.method, bench, options);
  server::Desk desk(bench.store, bench.prompts, std::move(options));
  const server::Server server(door, desk, bench.options.store_folder());
  const auto url = door.url(server.port());
  print_line(Stream::Out,
             bench.options.json
                 ? dump_json(JsonObject{{"url", url}})
                 : fmt::format("Viewer  {0}\nAPI     {0}/v1   models: {1}\nMCP     {0}/mcp\nCaps   "
                               " {2} a request, {3} a day",
                               url, fmt::join(desk.options().offers | std::views::keys, ", "),
                               desk.options().request_budget, desk.options().daily_budget));
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait(lock, signals.drain, [] { return false; });
  desk.close(time_to_finish, signals.abort);
  no_more_calls.request_stop();
  while (!desk.close(time_to_finish, {})) notice("still waiting for paid calls in flight");
  return 0;
}

}  // namespace

void add_serve(const CommandLine& program) {
  const auto options = std::make_shared<ServeOptions>();
  const auto command =
      program.command("serve", "Serve an OpenAI-compatible API, MCP and the viewer",
                      [options] { return serve(*options); });
  command.add("--port N", options->port, 0, 65535, "0 takes a free one");
  command.add("--host ADDRESS", options->host,
              fmt::format("Where to listen (default 127.0.0.1). Any but loopback needs {}",
                          server::key_variable));
  command.add(
      "--daily-budget USD", options->daily_budget, 0, 1e9,
      fmt::format("The most to spend in a day, UTC (default {}); --budget caps each request",
                  default_daily_budget));
  options->tools.add_to(command);
  options->common.add_expert_flags(command);
  options->common.add_method_flags(command, options->method);
  options->common.add_call_flags(command, 1);
  options->common.add_concurrency_flag(command, default_at_once);
}

}  // namespace orrery
