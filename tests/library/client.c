/* A C program that uses two compiled models, `first` and `second`, as the docs describe.
 * Usage: client INPUT_FILE. It writes first's outputs to stdout, as raw bytes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#include "first.h"
#include "second.h"

#define CHECK(condition)                                    \
  if (!(condition)) {                                       \
    fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
    exit(9);                                                \
  }

/* The options as a later quantc might define them. */
struct later_options {
  quantc_options known;
  int32_t novelty;
};

static int try_options(int32_t threads, int32_t device, int32_t novelty) {
  const struct later_options options = {{sizeof options, threads, device}, novelty};
  first_context* context = NULL;
  const int status = first_create(&options.known, &context);
  CHECK((status == 0) == (context != NULL));
  first_destroy(context);
  return status;
}

int main(int argc, char** argv) {
  /* One byte in, so that the floats are misaligned. */
  static char input[FIRST_INPUT_0_BYTES + 1], output[FIRST_OUTPUT_0_BYTES + 1],
      again[FIRST_OUTPUT_0_BYTES];
  const void* inputs[FIRST_INPUT_COUNT] = {input + 1};
  void* outputs[FIRST_OUTPUT_COUNT] = {output + 1};
  const quantc_options two_threads = {sizeof two_threads, 2, 0};
  first_context* a = NULL;
  first_context* b = NULL;
  second_context* other = NULL;
  FILE* file = argc == 2 ? fopen(argv[1], "rb") : NULL;
  CHECK(file != NULL && fread(input + 1, FIRST_INPUT_0_BYTES, 1, file) == 1 && fclose(file) == 0);

  const int status = first_create(NULL, &a);
  if (status != 0) {
    fprintf(stderr, "%s\n", first_error(status));
    return 1;
  }
  CHECK(first_create(&two_threads, &b) == 0 && second_create(NULL, &other) == 0);
  CHECK(try_options(1, 0, 0) == 0 && try_options(1, 0, 1) != 0 && try_options(-1, 0, 0) != 0 &&
        try_options(1, 1, 0) != 0);
  CHECK(first_create(NULL, NULL) != 0 && first_run(NULL, inputs, outputs) != 0 &&
        first_run(a, NULL, outputs) != 0);
  CHECK(strlen(first_error(-5)) > 0 && strcmp(first_describe(), second_describe()) != 0);

  CHECK(first_run(a, inputs, outputs) == 0);
  const char* profile = NULL;
  CHECK(first_profile(a, inputs, outputs, 3, NULL) != 0);
  CHECK(first_profile(a, inputs, outputs, 3, &profile) == 0 &&
        strstr(profile, "\"steps\"") != NULL);
  first_destroy(a);
  outputs[0] = again;
  for (int i = 0; i < 20; ++i)
    CHECK(first_run(b, inputs, outputs) == 0 && memcmp(again, output + 1, sizeof again) == 0);
  CHECK(second_run(other, inputs, outputs) == 0 &&
        memcmp(again, output + 1, SECOND_OUTPUT_0_BYTES) != 0);
  first_destroy(b);
  second_destroy(other);
#ifdef _WIN32
  _setmode(_fileno(stdout), _O_BINARY);
#endif
  return fwrite(output + 1, FIRST_OUTPUT_0_BYTES, 1, stdout) == 1 ? 0 : 1;
}
