# embed_files(OUTPUT FOLDER...): writes the definition of embedded_files() for those text files.
function(embed_files output)
  set(entries "")
  foreach(folder ${ARGN})
    file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
      ${PROJECT_SOURCE_DIR}/${folder}/*)
    foreach(file ${files})
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${file})
      file(READ ${PROJECT_SOURCE_DIR}/${file} text)
      string(APPEND entries "{\"${file}\", R\"embedded(${text})embedded\"},\n")
    endforeach()
  endforeach()
  file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include "base/embedded.hpp"
// NOLINTNEXTLINE(readability-function-size)
const std::map<std::string_view, std::string_view>& orrery::embedded_files() {
  static const std::map<std::string_view, std::string_view> files{@entries@};
  return files;
}
]])
endfunction()
