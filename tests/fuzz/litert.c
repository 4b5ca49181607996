/* A LiteRT model, and its check against a golden registry. */
#include "tests/fuzz/check_model.h"

bool fuzz(struct input input)
{
	return check_model(input, "input.tflite", GT_FIXTURES "/models/registry-1-litert.json");
}
