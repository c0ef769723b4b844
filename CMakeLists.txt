cmake_minimum_required(VERSION 3.22)
project(quantc VERSION 0.1.0 DESCRIPTION "Post-training int8 quantization compiler" LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(BUILD_TESTING "Build the tests" ON)

include(GNUInstallDirs)
include(cmake/CompileOptions.cmake)
include(cmake/Dependencies.cmake)

add_subdirectory(src)
add_subdirectory(tools/quantc)
add_subdirectory(tools/fashion_mnist)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
