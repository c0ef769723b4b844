add_library(instruction-counter MODULE plugin.cpp)
set_target_properties(instruction-counter PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(instruction-counter PRIVATE ${CMAKE_DL_LIBS})
