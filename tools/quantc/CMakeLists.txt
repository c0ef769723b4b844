file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(quantc ${sources})
quantc_group_by_folder(quantc ${sources})
target_compile_options(quantc PRIVATE -O1)  # the work is in quantc_core; this builds sooner
# It runs before the sanitizers are set up.
set_source_files_properties(openmp_settings.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
set_target_properties(quantc PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
                                        INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(quantc PRIVATE ${PROJECT_SOURCE_DIR}/src)  # for the text helpers
target_link_libraries(quantc PRIVATE
  quantc_core CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
