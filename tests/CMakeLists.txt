find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)
set(CMAKE_UNITY_BUILD ON)

file(GLOB helpers CONFIGURE_DEPENDS testing/*.cpp)
add_library(quantc_testing STATIC ${helpers})
quantc_group_by_folder(quantc_testing ${helpers})
target_include_directories(quantc_testing PUBLIC ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(quantc_testing PUBLIC
  quantc_core fmt::fmt GTest::gmock imported::onnx imported::zip JPEG::JPEG
  nlohmann_json::nlohmann_json PNG::PNG rapidcheck TIFF::TIFF imported::webp)
target_compile_options(quantc_testing PUBLIC -O1)  # the work is in quantc_core; this builds sooner

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(quantc_tests main.cpp fuzz/targets.cpp ${sources})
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

# See tools/fuzz. Otherwise it is only there for the linter.
add_executable(quantc_fuzzer EXCLUDE_FROM_ALL fuzz/fuzzer.cpp fuzz/targets.cpp)
set_target_properties(quantc_fuzzer PROPERTIES UNITY_BUILD OFF)
target_link_libraries(quantc_fuzzer PRIVATE quantc_testing)
target_link_options(quantc_fuzzer PRIVATE -fsanitize=fuzzer)

function(quantc_script_test name label script)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scripts/${script} ${PROJECT_BINARY_DIR})
  set_tests_properties(${name} PROPERTIES
    LABELS ${label} SKIP_RETURN_CODE 77 ENVIRONMENT OMP_WAIT_POLICY=passive)
endfunction()
quantc_script_test(Scripts.TheReadmeCommandsWork quick readme.sh)
quantc_script_test(Scripts.TheExampleProgramsWork quick examples.sh)
quantc_script_test(Scripts.TheExamplePipelineWorks quick pipeline.sh)
quantc_script_test(Scripts.InstalledAndPackedCopiesWork quick install.sh)
