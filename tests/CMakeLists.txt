find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp testing/*.cpp)
add_executable(quantc_tests ${sources})
quantc_group_by_folder(quantc_tests ${sources})
target_include_directories(quantc_tests PRIVATE ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(quantc_tests PRIVATE
  quantc_core fmt::fmt GTest::gmock imported::onnx imported::zip JPEG::JPEG
  nlohmann_json::nlohmann_json PNG::PNG rapidcheck)
target_compile_options(quantc_tests PRIVATE -O1)  # the work is in quantc_core; this builds sooner
add_dependencies(quantc_tests quantc instruction-counter unpack-fashion-mnist)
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
