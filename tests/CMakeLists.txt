find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

file(GLOB helpers CONFIGURE_DEPENDS testing/*.cpp)
add_library(quantc_testing STATIC ${helpers})
quantc_group_by_folder(quantc_testing ${helpers})
target_include_directories(quantc_testing PUBLIC ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(quantc_testing PUBLIC
  quantc_core fmt::fmt GTest::gmock imported::onnx imported::zip JPEG::JPEG
  nlohmann_json::nlohmann_json PNG::PNG rapidcheck)
target_compile_options(quantc_testing PUBLIC -O1)  # the work is in quantc_core; this builds sooner

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(quantc_tests main.cpp ${sources})
quantc_group_by_folder(quantc_tests ${sources})
target_link_libraries(quantc_tests PRIVATE quantc_testing)
add_dependencies(quantc_tests quantc instruction-counter pack-gpu-check unpack-fashion-mnist)
set_source_files_properties(testing/environment.cpp PROPERTIES COMPILE_DEFINITIONS
  "QUANTC_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";QUANTC_BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")

# Suites whose names start with Slow run only in `tools/test --full`. OpenMP's threads would
# otherwise spin on the cores that other tests need.
gtest_discover_tests(quantc_tests TEST_FILTER "-Slow*" NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60
                     PROPERTIES LABELS quick ENVIRONMENT OMP_WAIT_POLICY=passive)
gtest_discover_tests(quantc_tests TEST_FILTER "Slow*" NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60
                     PROPERTIES LABELS slow ENVIRONMENT OMP_WAIT_POLICY=passive)

add_test(NAME Install.WorksAwayFromTheCheckout
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_test.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR}
                 ${PROJECT_SOURCE_DIR}/models/demo.onnx)
set_tests_properties(Install.WorksAwayFromTheCheckout PROPERTIES LABELS quick)
