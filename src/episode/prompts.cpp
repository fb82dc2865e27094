#include "episode/prompts.hpp"

#include <algorithm>

#include "base/embedded.hpp"
#include "base/setting.hpp"
#include "base/text.hpp"

namespace orrery {
namespace {

// Replaces each {{name}} by value_of(name). Other doubled braces, as in LaTeX or JSON, stay.
std::string fill(std::string_view text, const auto& value_of) {
  std::string result;
  for (auto open = text.find("{{"); open != std::string_view::npos; open = text.find("{{")) {
    const auto close = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", open + 2);
    if (close == std::string_view::npos || close == open + 2 || text.substr(close, 2) != "}}") {
      result += text.substr(0, open + 1);
      text.remove_prefix(open + 1);
      continue;
    }
    result += text.substr(0, open);
    result += value_of(text.substr(open + 2, close - open - 2));
    text.remove_prefix(close + 2);
  }
  result += text;
  return result;
}

// Replaces the prompts that `content`, the text of `file`, has keys for.
void replace_prompts(std::map<std::string, std::string, std::less<>>& texts, const Path& file,
                     std::string_view content) {
  const auto prefix = file.stem().string() + '.';
  Setting::Readers readers;
  for (auto& [name, text] : texts) {
    if (!name.starts_with(prefix)) continue;
    readers[name.substr(prefix.size())] = [&text](const Setting& prompt) {
      if (prompt.key == "action_format" && prompt.text() != "full" && prompt.text() != "short") {
        throw prompt.must_be("\"full\" or \"short\"");
      }
      fill(prompt.text(), [&](std::string_view placeholder) {
        if (text.contains(fmt::format("{{{{{}}}}}", placeholder))) return "";
        throw bad_input("{}: {} has no placeholder {}", prompt.place, prompt.key, placeholder);
      });
      text = trim(prompt.text());
    };
  }
  parse_toml(content, file.string()).read(readers);
}

}  // namespace

Prompts::Prompts(const Path& overrides) {
  for (const auto& [path, text] : embedded_files()) {
    if (Path(path).parent_path() != "prompts") continue;
    const Setting file = parse_toml(text, std::string(path));
    for (const auto& prompt : file.table()) {
      texts_[Path(path).stem().string() + '.' + prompt.key] = trim(prompt.text());
    }
  }
  if (overrides.empty()) return;
  std::error_code error;
  // A folder of the user's wins over a built-in set of its name.
  bool is_built_in = false;
  for (const auto& [path, text] : embedded_files()) {
    if (Path(path).parent_path() != "prompts" / overrides.filename() || exists(overrides, error))
      continue;
    replace_prompts(texts_, path, text);
    is_built_in = true;
  }
  if (is_built_in) return;
  for (const auto& entry : std::filesystem::directory_iterator(overrides, error)) {
    if (!entry.path().filename().string().starts_with('.')) override_with(entry.path());
  }
  if (error)
    throw bad_input("cannot read the prompts in {}: {}", overrides.string(), error.message());
}

void Prompts::override_with(const Path& file) {
  if (!embedded_files().contains("prompts/" + file.filename().string())) {
    throw bad_input("{} is not one of the prompt files; `orrery init --prompts DIR` writes them",
                    file.string());
  }
  replace_prompts(texts_, file, read_text(file));
}

std::string Prompts::render(std::string_view name, Values values) const {
  const auto text = texts_.find(name);
  if (text == texts_.end()) throw failed("there is no prompt {}", name);
  return fill(text->second, [&](std::string_view placeholder) {
    const auto* value = std::ranges::find(values, placeholder, &Values::value_type::first);
    if (value == values.end()) throw failed("the prompt {} got no {}", name, placeholder);
    return value->second;
  });
}

Json Prompts::to_json(std::initializer_list<std::string_view> files) const {
  JsonObject json;
  for (const auto& [name, text] : texts_) {
    if (std::ranges::contains(files, split(name, '.').front())) json[name] = text;
  }
  return json;
}

}  // namespace orrery
