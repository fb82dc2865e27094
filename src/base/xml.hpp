#pragma once

#include <string>
#include <string_view>

#include "base/console.hpp"
#include "base/text.hpp"

namespace orrery {

// `text` on one line, as the content of an XML element.
inline std::string xml_text(std::string_view text) {
  std::string xml = replace_all(printable(collapse_space(text)), "&", "&amp;");
  // XML has no way to write U+FFFE and U+FFFF.
  for (const auto* banned : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) xml = replace_all(xml, banned, "");
  return replace_all(replace_all(xml, "<", "&lt;"), ">", "&gt;");
}

}  // namespace orrery
