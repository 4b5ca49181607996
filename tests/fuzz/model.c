/* A model, binary or text, and its check against the golden registry. */
#include "inspector/kernels/kind.h"
#include "inspector/kernels/tensorflow/check.h"
#include "inspector/kernels/tensorflow/read/message.h"
#include "tests/fuzz/fuzz.h"

/* The check maps its file, and ASan cannot see a read past the end of that. */
static void read_from_heap(struct input input)
{
	struct gt_bytes span = { input.bytes, input.bytes + input.size };
	struct gt_model_kind kind = gt_model_kind_of("input", span);
	if (kind.format)
		gt_tfproto_free(gt_tfproto_read(gt_tfmodel_message_type(kind.format), span,
						kind.is_text, NULL));
}

bool fuzz(struct input input)
{
	static struct gt_registry *registry;
	if (!registry)
		registry = gt_registry_load(GT_FIXTURES "/models/registry-1.json", NULL);
	read_from_heap(input);
	GError *error = NULL;
	g_autoptr(gt_kernel_report) report =
		gt_tfmodel_check_file(input_as_file(input), registry, NULL, &error);
	return accepted(report, &error);
}
