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
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()
if(QUANTC_SANITIZE)
  add_compile_options(-fsanitize=${QUANTC_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${QUANTC_SANITIZE})
endif()
