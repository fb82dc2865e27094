#pragma once

#include <algorithm>
#include <string>

#include "base/text.hpp"
#include "toolkits/common/checks.hpp"
#include "toolkits/workspace/files.hpp"

namespace orrery::toolkits {

// `given` itself if it has several lines, or else the workspace's file of that name. For ASCII
// formats, whose titles and authors come in any encoding: other bytes become "?".
inline std::string text_or_file(const std::string& given) {
  std::string text = given;
  if (!trim(given).contains('\n')) {
    const Path path = in_workspace(std::string(trim(given)));
    std::error_code absent;
    require(is_regular_file(path, absent),
            "there is no file {}; give a name from list_files, or the text with its line breaks",
            clip(given, 100));
    text = read_file(path, std::size_t{128} << 20);
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  require(!text.contains('\0'), "{} is not plain text; save it as UTF-8", clip(given, 100));
  std::ranges::replace_if(text, [](char c) { return (c & 0x80) != 0; }, '?');
  return text;
}

}  // namespace orrery::toolkits
