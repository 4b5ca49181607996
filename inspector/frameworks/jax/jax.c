/* JAX's descriptor. */
#include "inspector/frameworks/framework.h"

static const struct gt_framework_files files = {
	.libraries = { "libjax_common.so", "_jax.so", "xla_extension.so" },
};

static const struct gt_frame_row frames[] = {
	{ GT_FRAME_INTERNAL, .files = GT_GLOBS("*-packages/jax/*", "*-packages/jaxlib/*") },
	{ 0 },
};

const struct gt_framework gt_framework_jax = {
	.id = "jax",
	.vocabulary = { "JAX" },
	.files = &files,
	.frames = frames,
};
