#include "cli/commands.hpp"
#include "cli/interrupts.hpp"
#include "cli/tool_session.hpp"
#include "tools/service.hpp"

namespace orrery {
namespace {

int serve(ToolSession& session) {
  // Clients end a server with SIGTERM, and its files are still to be saved.
  const Interrupts interrupts(Interrupts::PaidCalls::Abandon);
  const auto stop = interrupts.stops().abort;
  Instance instance = session.open_instance(stop);
  try {
    mcp::serve_standard_streams(mcp::Server(tool_service(instance)), stop);
  } catch (const Error&) {
    session.files.save(instance);
    throw;
  }
  session.files.save(instance);
  return 0;
}

}  // namespace

void add_mcp(const CommandLine& program) {
  const auto session = std::make_shared<ToolSession>();
  const auto command =
      program.command("mcp", "Serve the tools to an MCP client on standard input and output",
                      [session] { return serve(*session); });
  session->add_toolbox_flags(command);
  session->add_instance_flags(command);
}

}  // namespace orrery
