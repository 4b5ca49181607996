/* A model, binary or text, and its check against the golden registry. */
#include "inspector/kernels/check.h"
#include "inspector/kernels/read/kind.h"
#include "inspector/kernels/read/message.h"
#include "tests/fuzz/fuzz.h"

/* The check maps its file, and ASan cannot see a read past the end of that. */
static void read_from_heap(struct input input)
{
	struct gt_span span = { input.bytes, input.bytes + input.size };
	struct gt_file_kind kind = gt_file_kind_of("input", span);
	if (kind.type)
		gt_message_free(gt_message_read(kind.type, span, kind.is_text, NULL));
}

bool fuzz(struct input input)
{
	static struct gt_registry *registry;
	if (!registry)
		registry = gt_registry_load(GT_FIXTURES "/models/registry-1.json", NULL);
	read_from_heap(input);
	GError *error = NULL;
	g_autoptr(gt_kernel_report) report =
		gt_kernels_check(input_as_file(input), registry, NULL, &error);
	return accepted(report, &error);
}
