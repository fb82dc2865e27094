#include "models/local/gguf_choice.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <functional>
#include <map>
#include <ranges>

#include "base/error.hpp"
#include "base/text.hpp"

namespace orrery {
namespace {

constexpr std::string_view extension = ".gguf";
constexpr std::array preferred_weights{"Q4_K_M", "Q4_K_S", "Q5_K_M", "Q6_K", "Q8_0",
                                       "Q4_0",   "F16",    "FP16",   "BF16", "F32"};
constexpr std::array preferred_projectors{"F16", "Q8_0", "F32", "BF16"};

// "m-00002-of-00003.gguf" has the stem "m" and 3 shards; "m.gguf" has 0.
struct GgufName {
  std::string stem;
  unsigned shards = 0;
};

GgufName parse_name(std::string_view file) {
  file.remove_suffix(extension.size());
  constexpr std::string_view form = "-00000-of-00000";
  const auto tail = file.substr(file.size() - std::min(file.size(), form.size()));
  const auto fits = [](char c, char f) { return f == '0' ? c >= '0' && c <= '9' : c == f; };
  if (!std::ranges::equal(tail, form, fits)) return {std::string(file)};
  GgufName name{std::string(file.begin(), tail.begin())};
  std::from_chars(tail.begin() + form.rfind('-') + 1, tail.end(), name.shards);
  return name;
}

bool is_projector(std::string_view file) {
  return file.ends_with(extension) && lower(file).contains("mmproj");
}

bool ends_with_word(std::string_view stem, std::string_view word) {
  const std::string text = '/' + lower(stem);
  return word.size() < text.size() && text.ends_with(lower(word)) &&
         !std::isalnum(static_cast<unsigned char>(text[text.size() - word.size() - 1]));
}

// The words of a file's name that tell the model, and not its quantisation or role.
std::string model_words(std::string_view file) {
  const auto name = lower(parse_name(file.substr(file.rfind('/') + 1)).stem);
  const auto dashed = replace_all(name, ".", "-");
  std::string words;
  for (const auto word : split(dashed, '-')) {
    const auto letters = word.substr(0, word.find_first_of("0123456789"));
    const bool is_precision = std::ranges::contains(
        std::array<std::string_view, 7>{"mxfp", "q", "iq", "tq", "f", "fp", "bf"}, letters);
    if (!is_precision && word != "mmproj" && word != "ud") words += word;
  }
  return words;
}

// A folder of many models may hold another model's projector. One is ours if it is named for our
// model, or if no other model is there.
std::string choose_projector(const std::vector<std::string>& files, std::string_view weights) {
  const auto model = model_words(weights);
  const auto is_ours = [&](const auto& file) { return model_words(file) == model; };
  std::vector<std::string> projectors;
  std::ranges::copy_if(files, std::back_inserter(projectors), is_projector);
  const auto is_other = [&](const auto& file) { return is_gguf_weights(file) && !is_ours(file); };
  if (std::ranges::any_of(projectors, is_ours) || std::ranges::any_of(files, is_other)) {
    std::erase_if(projectors, std::not_fn(is_ours));
  }
  std::ranges::sort(projectors);
  for (const auto* precision : preferred_projectors) {
    for (const auto& file : projectors) {
      if (ends_with_word(parse_name(file).stem, precision)) return file;
    }
  }
  return projectors.empty() ? "" : projectors.front();
}

}  // namespace

bool is_gguf_weights(std::string_view file) {
  return file.ends_with(extension) && !is_projector(file) &&
         !ends_with_word(parse_name(file).stem, "imatrix");
}

GgufChoice gguf_of_file(const std::vector<std::string>& files, std::string_view file) {
  GgufChoice choice{.projector = choose_projector(files, file)};
  const auto [stem, shards] = parse_name(file);
  if (shards == 0) choice.weights.emplace_back(file);
  for (unsigned shard = 1; shard <= shards; ++shard) {
    choice.weights.push_back(fmt::format("{}-{:05}-of-{:05}{}", stem, shard, shards, extension));
    if (!std::ranges::contains(files, choice.weights.back())) {
      throw bad_input("{} is missing; the model needs all {} parts", choice.weights.back(), shards);
    }
  }
  return choice;
}

GgufChoice choose_gguf(const std::vector<std::string>& files, std::string_view wanted,
                       std::string_view place) {
  std::map<std::string, std::string> versions;  // a file of each, by stem
  for (const auto& file : files) {
    if (is_gguf_weights(file)) versions.emplace(parse_name(file).stem, file);
  }
  const auto ending_in = [&](std::string_view word) {
    auto found = versions;
    std::erase_if(found, [&](const auto& version) { return !ends_with_word(version.first, word); });
    return found;
  };
  auto candidates = wanted.empty() ? versions : ending_in(wanted);
  for (const auto* quantisation : preferred_weights) {
    if (!wanted.empty() || ending_in(quantisation).empty()) continue;
    candidates = ending_in(quantisation);
    break;
  }
  if (candidates.size() == 1) return gguf_of_file(files, candidates.begin()->second);
  throw bad_input("{} has {} to choose as {}. Add a colon and the end of one of these names: {}",
                  place, candidates.empty() ? "no file" : "several files",
                  wanted.empty() ? "its weights" : wanted,
                  fmt::join(std::views::keys(candidates.empty() ? versions : candidates), ", "));
}

}  // namespace orrery
