file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE kernel_headers CONFIGURE_DEPENDS kernels/*.h)

# quantc carries its kernels' text, so that `compile` needs no files beside the program.
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/kernel_sources.cpp)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} -DOUTPUT=${embedded}
          -P ${PROJECT_SOURCE_DIR}/cmake/EmbedSources.cmake
  DEPENDS ${kernel_headers} ${PROJECT_SOURCE_DIR}/cmake/EmbedSources.cmake
  VERBATIM)

add_library(quantc_core STATIC ${sources} ${embedded})
quantc_group_by_folder(quantc_core ${sources})
quantc_precompile(quantc_core)
set_target_properties(quantc_core PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(quantc_core PRIVATE -fno-semantic-interposition)
target_compile_features(quantc_core PUBLIC cxx_std_20)
target_include_directories(quantc_core
  PUBLIC ${PROJECT_SOURCE_DIR}/include
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
set_source_files_properties(support/version.cpp PROPERTIES
  COMPILE_DEFINITIONS QUANTC_VERSION="${PROJECT_VERSION}")
set(dependencies
  imported::onnx ${CMAKE_DL_LIBS} Eigen3::Eigen fmt::fmt imported::dnnl imported::exif
  ICU::uc imported::md imported::xxhash imported::yaml-cpp imported::zip
  JPEG::JPEG nlohmann_json::nlohmann_json OpenMP::OpenMP_CXX PNG::PNG
  spdlog::spdlog_header_only Threads::Threads ZLIB::ZLIB
  imported::stb TIFF::TIFF imported::webpdemux imported::webp)
target_link_libraries(quantc_core PRIVATE ${dependencies})
add_library(quantc::quantc ALIAS quantc_core)

# The installed C++ API is a shared library, so that its users need none of those packages.
add_library(quantc_shared SHARED $<TARGET_OBJECTS:quantc_core>)
set_target_properties(quantc_shared PROPERTIES
  OUTPUT_NAME quantc EXPORT_NAME quantc INSTALL_RPATH_USE_LINK_PATH ON
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(quantc_shared PUBLIC cxx_std_20)
target_link_libraries(quantc_shared PRIVATE ${dependencies})
