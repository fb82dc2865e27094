toolkit_module(plots plplot cairo fontconfig png)
target_include_directories(plots SYSTEM PRIVATE ${ORRERY_PREFIX}/include/cairo)
target_link_directories(plots PRIVATE ${ORRERY_PREFIX}/lib)
