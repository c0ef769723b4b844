// Runs two statically linked models on one frame, side by side. Usage: two_models FRAME.raw

#include <algorithm>
#include <fstream>
#include <future>
#include <iostream>
#include <memory>
#include <vector>

#include "first.h"
#include "second.h"

static_assert(FIRST_INPUT_0_BYTES == SECOND_INPUT_0_BYTES, "both models take the same frame");

template <auto Create, auto Run, auto Destroy, auto Error, class Context>
ptrdiff_t best_class(const std::vector<char>& frame, size_t classes) {
  const auto check = [](int status) {
    if (status != 0) throw std::runtime_error(Error(status));
  };
  const quantc_options one_thread{sizeof one_thread, 1, 0};
  Context* created = nullptr;
  check(Create(&one_thread, &created));
  const std::unique_ptr<Context, decltype(Destroy)> context(created, Destroy);

  std::vector<float> scores(classes);
  const void* inputs[] = {frame.data()};
  void* outputs[] = {scores.data()};
  check(Run(context.get(), inputs, outputs));
  return std::max_element(scores.begin(), scores.end()) - scores.begin();
}

int main(int argc, char** argv) try {
  std::vector<char> frame(FIRST_INPUT_0_BYTES);
  if (argc != 2 ||
      !std::ifstream(argv[1], std::ios::binary).read(frame.data(), FIRST_INPUT_0_BYTES))
    throw std::runtime_error("give a file of " + std::to_string(frame.size()) + " bytes of pixels");
  auto first =
      std::async(std::launch::async,
                 best_class<first_create, first_run, first_destroy, first_error, first_context>,
                 frame, FIRST_OUTPUT_0_ELEMENTS);
  const ptrdiff_t second =
      best_class<second_create, second_run, second_destroy, second_error, second_context>(
          frame, SECOND_OUTPUT_0_ELEMENTS);
  std::cout << "first: class " << first.get() << "\nsecond: class " << second << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
