#include "base/environment.hpp"

#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"

namespace orrery {
namespace {

Path user_folder(const std::string& variable, std::string_view under_home) {
  if (const Path named = environment_variable(variable); !named.empty()) return named / "orrery";
  const Path home = environment_variable("HOME");
  if (home.empty()) throw bad_input("neither HOME nor {} is set; set one of them", variable);
  return home / under_home / "orrery";
}

}  // namespace

std::string environment_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return std::string(value ? trim(value) : "");
}

Path data_folder() { return user_folder("XDG_DATA_HOME", ".local/share"); }

Path cache_folder() { return user_folder("XDG_CACHE_HOME", ".cache"); }

Path beside_program(std::string_view name) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(name).lexically_normal();
}

Path package_prefix() { return beside_program(ORRERY_PROGRAMS).parent_path(); }

Path bundled_program(std::string_view name) { return package_prefix() / "bin" / name; }

Path project_path(std::string_view relative) { return beside_program(ORRERY_PROJECT) / relative; }

}  // namespace orrery
