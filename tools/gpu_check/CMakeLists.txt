add_executable(pack-gpu-check pack.cpp)
target_link_libraries(pack-gpu-check PRIVATE quantc_testing)
set_target_properties(pack-gpu-check PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
