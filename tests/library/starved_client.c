/* Lets each of a library's requests for memory or a thread fail in turn. Link it with --wrap for
 * each function below. It prints how many there were. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model.h"

static int countdown;
static int refused_status;
static _Atomic int blocks;

static int refuses(int status) {
  if (--countdown != 0) return 0;
  refused_status = status;
  return 1;
}

static void* counted(void* block) {
  blocks += block != NULL;
  return block;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the linker's names */
void* __real_malloc(size_t bytes);
void* __real_calloc(size_t count, size_t bytes);
int __real_posix_memalign(void** block, size_t alignment, size_t bytes);
void __real_free(void* block);
int __real_pthread_create(pthread_t* thread, const pthread_attr_t* how, void* (*run)(void*),
                          void* argument);

void* __wrap_malloc(size_t bytes) { return refuses(3) ? NULL : counted(__real_malloc(bytes)); }
void* __wrap_calloc(size_t count, size_t bytes) {
  return refuses(3) ? NULL : counted(__real_calloc(count, bytes));
}
int __wrap_posix_memalign(void** block, size_t alignment, size_t bytes) {
  return refuses(3) || __real_posix_memalign(block, alignment, bytes) != 0 || !counted(*block);
}
void __wrap_free(void* block) {
  blocks -= block != NULL;
  __real_free(block);
}
int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t* how, void* (*run)(void*),
                          void* argument) {
  return refuses(5) || __real_pthread_create(thread, how, run, argument) != 0;
}
/* NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming) */

static void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "%s\n", what);
  exit(1);
}

int main(void) {
  static float input[2 * MODEL_INPUT_0_ELEMENTS] = {1, 2, 3};
  static float output[2 * MODEL_OUTPUT_0_ELEMENTS];
  static float expected[MODEL_OUTPUT_0_ELEMENTS];
  const void* inputs[] = {input};
  void* outputs[] = {output};
  const int64_t shape[] = {2, 3, 12, 12};
  const int64_t* shapes[] = {shape};
  int failing = 0;
  do {
    model_context* context = NULL;
    const char* profile = NULL;
    countdown = failing;
    refused_status = 0;
    int status = model_create(NULL, &context);
    require((status == 0) == (context != NULL), "a context comes with an error");
    if (status == 0) status = model_reshape(context, shapes);
    if (status == 0) status = model_profile(context, inputs, outputs, 1, &profile);
    require(status == refused_status, "the status is wrong");
    countdown = 0;
    if (context != NULL) {
      require(model_run(context, inputs, outputs) == 0, "the context is spoilt");
      if (failing == 0) memcpy(expected, output, sizeof expected);
      for (int i = 0; i < MODEL_OUTPUT_0_ELEMENTS; ++i)
        require(output[i] == expected[i], "the result has changed");
    }
    model_destroy(context);
    require(blocks == 0, "memory is lost");
  } while (failing++ == 0 || refused_status != 0);
  printf("%d", failing);
  return 0;
}
