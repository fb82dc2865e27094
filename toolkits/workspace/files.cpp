#include "toolkits/workspace/files.hpp"

#include "base/text.hpp"
#include "toolkits/declare.hpp"
#include "tools/result_text.hpp"

namespace orrery::toolkits {

Path in_workspace(const std::string& name) {
  const Path here = std::filesystem::current_path();
  Path path = (here / name).lexically_normal().lexically_relative(here);
  if (name.empty() || name.contains('\0') || *path.begin() == "..") {
    throw bad_input("\"{}\" is not in the workspace; give a path such as data.csv",
                    clip(name, 200));
  }
  return path;
}

namespace {

constexpr std::size_t max_read_bytes = std::size_t{256} << 20;
constexpr std::size_t page_bytes = max_result_bytes * 3 / 4;

Json list() {
  std::map<std::string, std::uintmax_t> sizes;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(".")) {
    const std::string name = entry.path().lexically_normal();
    const bool plain = !entry.is_symlink() && entry.is_regular_file();
    if (plain && valid_utf8_prefix(name) == name) sizes[name] = entry.file_size();
  }
  JsonArray files;
  for (const auto& [path, bytes] : sizes) {
    files.push_back(JsonObject{{"path", path}, {"bytes", bytes}});
  }
  return files;
}

const Declare list_tool(list, {.name = "list_files",
                               .discipline = "general",
                               .stage = Stage::Query,
                               .description = "Lists the files in the task's workspace: those that "
                                              "the user gave and those that tools have made.",
                               .outputs = {{"files", "file_list"}},
                               .example = R"({})"});

std::tuple<std::string, std::optional<int>> read(const std::string& name, int start) {
  const Path path = in_workspace(name);
  if (!is_regular_file(path)) throw bad_input("there is no file {}; see list_files", path.string());
  const auto text = read_text(path, max_read_bytes);
  if (start > std::ssize(text)) throw bad_input("the text has only {} bytes", text.size());
  std::string_view rest = std::string_view(text).substr(start);
  while (!rest.empty() && (rest[0] & 0xC0) == 0x80) rest.remove_prefix(1);
  if (rest.size() <= page_bytes) return {std::string(rest), std::nullopt};
  auto page = valid_utf8_prefix(rest.substr(0, page_bytes));
  if (page.contains('\n')) page = page.substr(0, page.rfind('\n') + 1);
  return {std::string(page), static_cast<int>(text.size() - rest.size() + page.size())};
}

const Declare read_tool(
    read, {.name = "read_file",
           .discipline = "general",
           .stage = Stage::Query,
           .description = "Reads a text file of the workspace, such as a CSV, CIF or FASTA file, a "
                          "page at a time. If there is more, next_start says where it goes on.",
           .inputs = {{"path", "path"},
                      {"start", "count", "", "The byte to begin at.", R"({"default": 0})"}},
           .outputs = {{"text", "text"}, {"next_start", "count"}},
           .example = R"({"path": "$write_file.path"})"});

std::string write(const std::string& name, const std::string& text) {
  const Path path = in_workspace(name);
  if (is_directory(path) || !path.has_filename()) throw bad_input("{} is a folder", path.string());
  if (path.has_parent_path()) create_directories(path.parent_path());
  write_file(path, text);
  return path;
}

const Declare write_tool(write, {.name = "write_file",
                                 .discipline = "general",
                                 .description = "Saves text as a file of the workspace, in place "
                                                "of any file of that name.",
                                 .inputs = {{"path", "path"}, {"text", "text"}},
                                 .outputs = {{"path", "path"}},
                                 .example = R"({"path": "notes.txt", "text": "T = 298 K"})",
                                 .writes_files = true});

}  // namespace
}  // namespace orrery::toolkits
