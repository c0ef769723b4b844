/* Embeds sentences of mixed lengths on several threads, with no padding.
 * Usage: serve_sentences <IDS.txt, where each line has one sentence's token ids.
 * The encoder takes ids, then a mask and token types if it has those, each [batch, length]. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "encoder.h"

enum { kWorkers = 4, kMostTokens = 4096 };

typedef struct {
  long number;
  int64_t length;
  int64_t ids[kMostTokens];
  int64_t mask[kMostTokens];
  int64_t types[kMostTokens];
} Request;

static pthread_mutex_t queue = PTHREAD_MUTEX_INITIALIZER;
static long requests;

/* Returns 0 once there are no more. */
static int take(Request* request) {
  char* line = NULL;
  size_t capacity = 0;
  pthread_mutex_lock(&queue);
  const int found = getline(&line, &capacity, stdin) > 0;
  request->number = ++requests;
  pthread_mutex_unlock(&queue);
  request->length = 0;
  for (char *at = line, *end = NULL; found && request->length < kMostTokens; at = end) {
    request->ids[request->length] = strtoll(at, &end, 10);
    if (end == at) break;
    request->mask[request->length++] = 1;
  }
  free(line);
  return found;
}

static int answer(encoder_context* context, const Request* request) {
  const int64_t shape[] = {1, request->length};
  const int64_t* shapes[] = {shape, shape, shape};
  int status = encoder_reshape(context, shapes);
  if (status != 0) return status;

  int64_t states_shape[3]; /* batch, length, width */
  encoder_output_shape(context, 0, states_shape);
  float* states = malloc(sizeof(float) * states_shape[1] * states_shape[2]);
  if (states == NULL) abort();
  const void* inputs[] = {request->ids, request->mask, request->types};
  void* outputs[] = {states};
  status = encoder_run(context, inputs, outputs);
  if (status == 0)
    printf("%ld: the first token's state begins with %g\n", request->number, states[0]);
  free(states);
  return status;
}

/* A context serves one call at a time, so each thread has its own. They share the weights. */
static void* serve(void* context) {
  Request request = {0};
  while (take(&request)) {
    const int status = answer(context, &request);
    if (status != 0) printf("%ld: %s\n", request.number, encoder_error(status));
  }
  return NULL;
}

int main(void) {
  const quantc_options one_thread = {sizeof one_thread, 1, 0};
  encoder_context* contexts[kWorkers];
  pthread_t workers[kWorkers];
  for (int i = 0; i < kWorkers; ++i) {
    const int status = encoder_create(&one_thread, &contexts[i]);
    if (status != 0 || pthread_create(&workers[i], NULL, serve, contexts[i]) != 0) {
      fprintf(stderr, "%s\n", status != 0 ? encoder_error(status) : "cannot start a thread");
      return 1;
    }
  }
  for (int i = 0; i < kWorkers; ++i) {
    pthread_join(workers[i], NULL);
    encoder_destroy(contexts[i]);
  }
  return 0;
}
