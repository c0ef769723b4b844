cmake_minimum_required(VERSION 3.22)
project(quantc VERSION 0.1.0 DESCRIPTION "Post-training int8 quantization compiler" LANGUAGES NONE)

file(READ tools/lib/packages.sh packages)
string(REGEX MATCH "BUILD_PACKAGES=[(]([^)]*)" packages "${packages}")
string(REGEX REPLACE "[ \n]+" " " packages "${CMAKE_MATCH_1}")
function(quantc_fail_without names)
  message(FATAL_ERROR "Building quantc needs ${names}. On Debian or Ubuntu, this installs all that "
                      "it needs:\n apt install ${packages}\n")
endfunction()

include(CheckLanguage)
check_language(CXX)
if(NOT CMAKE_CXX_COMPILER)
  unset(CMAKE_CXX_COMPILER CACHE)  # so that the next try looks again
  quantc_fail_without("a C++ compiler")
endif()
enable_language(C CXX)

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
include(cmake/Install.cmake)
add_subdirectory(tools/fashion_mnist)
add_subdirectory(tools/instruction_counter)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tools/gpu_check)
endif()
