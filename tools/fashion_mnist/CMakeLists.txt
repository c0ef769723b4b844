add_executable(unpack-fashion-mnist unpack.cpp)
set_target_properties(unpack-fashion-mnist PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(unpack-fashion-mnist PRIVATE PNG::PNG ZLIB::ZLIB)
