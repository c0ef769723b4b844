/* Classifies one frame with a shared library. Usage: classify FRAME.raw */
#include <stdio.h>

#include "classifier.h"

int main(int argc, char** argv) {
  static uint8_t pixels[CLASSIFIER_INPUT_0_BYTES];
  static float scores[CLASSIFIER_OUTPUT_0_ELEMENTS];
  FILE* file = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (file == NULL || fread(pixels, sizeof pixels, 1, file) != 1) {
    fprintf(stderr, "give a file of %zu bytes of pixels\n", sizeof pixels);
    return 2;
  }
  fclose(file);

  const void* inputs[] = {pixels};
  void* outputs[] = {scores};
  classifier_context* context = NULL;
  int status = classifier_create(NULL, &context);
  if (status == 0) status = classifier_run(context, inputs, outputs);
  classifier_destroy(context);
  if (status != 0) {
    fprintf(stderr, "%s\n", classifier_error(status));
    return 1;
  }

  int best = 0;
  for (int i = 1; i < CLASSIFIER_OUTPUT_0_ELEMENTS; ++i) best = scores[i] > scores[best] ? i : best;
  printf("class %d\n", best);
  return 0;
}
