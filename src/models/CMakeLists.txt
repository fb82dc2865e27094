orrery_library(models WHOLE PUBLIC orrery::questions orrery::store)

# Only ggml's file format and number types are linked; llama-server runs the models.
find_library(GGML_BASE ggml-base REQUIRED)
find_package(utf8proc REQUIRED)
target_link_libraries(orrery_models PRIVATE ${GGML_BASE} utf8proc::utf8proc)
# The dialects name their parts alike.
file(GLOB dialects providers/*.cpp)
set_source_files_properties(${dialects} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
