# Programs that use compiled models. The first two read one frame of raw pixels, of the model's size.
#
#   quantc compile model.int8.onnx --image-input rgb --name classifier -o lib/libclassifier.so
#   quantc compile model.int8.onnx --image-input rgb --name first -o lib/libfirst.a
#   quantc compile other.int8.onnx --image-input rgb --name second -o lib/libsecond.a
#   quantc compile minilm.int8.onnx --name encoder -o lib/libencoder.so
#   cmake -S examples -B programs -DCMAKE_PREFIX_PATH="$PWD/lib" && cmake --build programs
cmake_minimum_required(VERSION 3.16)
project(quantc_examples C CXX)

find_package(classifier REQUIRED)
add_executable(classify classify.c)
target_link_libraries(classify PRIVATE classifier::classifier)

find_package(first REQUIRED)
find_package(second REQUIRED)
add_executable(two_models two_models.cpp)
target_compile_features(two_models PRIVATE cxx_std_17)
target_link_libraries(two_models PRIVATE first::first second::second)

find_package(encoder QUIET)
if(encoder_FOUND)
  find_package(Threads REQUIRED)
  add_executable(serve_sentences serve_sentences.c)
  target_link_libraries(serve_sentences PRIVATE encoder::encoder Threads::Threads)
endif()
