#include "tools/pictures.hpp"

#include <algorithm>

#include "base/base64.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"

namespace orrery {
namespace {

constexpr std::size_t max_named_files = 20;

// Pictures are decoded outside the sandbox, so rarer formats are left as files.
std::string_view picture_extension(std::string_view bytes) {
  if (bytes.starts_with("\x89PNG")) return "png";
  return bytes.starts_with("\xFF\xD8\xFF") ? "jpg" : "";
}

// What to say of the file.
std::string_view show_picture(const WorkspaceFile& file, const std::string& bytes,
                              std::vector<Image>& images) {
  if (picture_extension(bytes).empty()) return "";
  if (images.size() == max_pictures) return ", not shown: too many pictures";
  try {
    const Image image = make_image(bytes, file.path);
    if (!std::ranges::contains(images, image)) images.push_back(image);
    return ", shown";
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::BadInput) throw;
    return ", not shown: it is damaged or too large";
  }
}

}  // namespace

void keep_pictures(const JsonArray& content, std::string_view stem, TaskFiles& files,
                   ToolResult& result, Blobs& blobs) {
  std::size_t count = 0;
  for (const auto& part : content) {
    if (text_at(part, "/type") != "image" || count == max_named_files) continue;
    auto bytes = from_base64(text_at(part, "/data")).value_or("");
    if (bytes.empty() || blobs.contains(sha256(bytes))) continue;
    const auto extension = picture_extension(bytes);
    const auto path = fmt::format("{}-{}.{}", stem, ++count, extension.empty() ? "bin" : extension);
    const auto& file = result.files.emplace_back(files.add(path, bytes));
    blobs[file.hash] = std::move(bytes);
  }
}

void show_files(ToolResult& result, const Blobs& blobs) {
  const auto add_line = [&](std::string_view line) {
    result.text.append(result.text.empty() ? "" : "\n").append(line);
  };
  std::size_t count = 0;
  for (const auto& file : result.files) {
    if (is_empty_folder(file.path)) continue;
    const bool removed = file.hash.empty();
    const auto note = removed ? "" : show_picture(file, blobs.at(file.hash), result.images);
    if (++count > max_named_files) continue;
    const auto path = clip(file.path, 200);
    add_line(removed ? "Removed " + path
                     : fmt::format("Wrote {} ({} bytes{})", path, file.bytes, note));
  }
  if (count > max_named_files) add_line(fmt::format("… {} files in all", count));
}

}  // namespace orrery
