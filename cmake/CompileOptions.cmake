option(QUANTC_WERROR "Treat compiler warnings as errors" OFF)
set(QUANTC_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

# The arithmetic contract forbids contracting a multiply and an add. Floating-point traps are never
# enabled, and saying so lets clamps vectorize.
add_compile_options(-ffp-contract=off -fno-trapping-math -Wall -Wextra -Wno-psabi)
if(QUANTC_WERROR)
  add_compile_options(-Werror)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 raises these inside the standard library's own strings, vectors and variants.
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized -Wno-stringop-overflow
                      -Wno-stringop-overread)
endif()
# At -O0, fmt 9 raises the level by a pragma, under which Eigen's prefetch does not compile.
add_compile_options("$<$<CONFIG:Debug>:-DFMT_GCC_PRAGMA(arg)=>")
if(QUANTC_SANITIZE)
  add_compile_options(-fsanitize=${QUANTC_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${QUANTC_SANITIZE})
endif()

# Most of a file's time would otherwise go into these.
function(quantc_precompile target)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <array> <cmath> <filesystem> <functional> <map> <memory> <optional> <set> <span>
    <unordered_map> <unordered_set> <variant> <vector> <fmt/format.h> <nlohmann/json.hpp>)
endfunction()

# The tests, and all that the linter's quick pass reads, are built a folder at a time. File-local
# names must therefore be unique within a folder.
function(quantc_group_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    file(RELATIVE_PATH path ${CMAKE_CURRENT_SOURCE_DIR} ${source})
    cmake_path(GET path PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "in_${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
