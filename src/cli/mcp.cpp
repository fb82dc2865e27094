#include "cli/commands.hpp"
#include "cli/tool_session.hpp"
#include "tools/service.hpp"

namespace orrery {
namespace {

int serve(ToolSession& session) {
  Instance instance = session.open_instance();
  mcp::serve_standard_streams(mcp::Server(tool_service(instance)));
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
