#include "tools/sandbox/exposure.hpp"

#include <unistd.h>

#include "base/environment.hpp"
#include "base/text.hpp"

namespace orrery {
namespace {

namespace fs = std::filesystem;

// Not all of /usr: projects and their data live in /usr/src and /usr/local too.
constexpr std::array system_paths{"/bin",
                                  "/lib",
                                  "/lib64",
                                  "/usr/bin",
                                  "/usr/lib",
                                  "/usr/lib64",
                                  "/usr/libexec",
                                  "/usr/share",
                                  "/usr/local/bin",
                                  "/usr/local/lib",
                                  "/usr/local/lib64",
                                  "/etc/alternatives",
                                  "/etc/fonts",
                                  "/usr/local/share/fonts",
                                  "/etc/ld.so.cache"};

constexpr std::array network_paths{
    "/etc/hosts",        "/etc/resolv.conf",     "/etc/nsswitch.conf", "/etc/ssl/certs",
    "/etc/ssl/cert.pem", "/etc/ca-certificates", "/etc/pki/tls/certs", "/etc/pki/ca-trust"};

}  // namespace

std::vector<Path> readable_paths(const Grants& grants) {
  std::vector<Path> paths;
  const auto add_present = [&](const auto& candidates) {
    for (const char* path : candidates) {
      if (access(path, F_OK) == 0) paths.emplace_back(path);
    }
  };
  add_present(system_paths);
  if (grants.network) add_present(network_paths);

  auto named = grants.readable;
  named.push_back(package_prefix());
  for (const auto& path : named) {
    std::error_code error;
    const auto target = fs::canonical(path, error);
    if (error) throw bad_input("cannot show {} to a tool: {}", path.string(), error.message());
    if (target == "/")
      throw bad_input("a tool cannot be shown all of /; list the folders it needs");
    // Under both names, if links lead there. The second drops a closing slash.
    paths.push_back(target);
    paths.push_back((fs::absolute(path) / "").lexically_normal().parent_path());
  }
  return paths;
}

std::vector<std::string> worker_environment(const Grants& grants) {
  std::vector<std::string> variables{
      fmt::format("PATH=/usr/local/bin:/usr/bin:/bin:{}/bin", package_prefix().string()),
      "HOME=/tmp", "USER=sandbox", "LANG=C.UTF-8", "TZ=UTC",
      // Tasks run side by side, and sums must not depend on the number of cores.
      "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1"};
  variables.append_range(grants.environment);
  return variables;
}

Path find_program(const std::string& name) {
  const auto runs = [](const Path& path) {
    return access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path);
  };
  if (name.contains('/')) {
    if (!runs(name)) throw bad_input("{} is not a program that can be run", name);
    return fs::absolute(name).lexically_normal();
  }
  const auto folders = environment_variable("PATH");
  for (const auto folder : split(folders, ':')) {
    if (const auto path = Path(folder) / name; runs(path))
      return fs::absolute(path).lexically_normal();
  }
  throw bad_input("there is no program {:?} on PATH", name);
}

}  // namespace orrery
