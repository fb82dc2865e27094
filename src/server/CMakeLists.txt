orrery_library(server PUBLIC orrery::evaluation PRIVATE orrery::forge orrery::training)

# cpp-httplib is most of this folder's build time, and little of a request's.
set_source_files_properties(http.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
