/* PyTorch's descriptor. */
#include "inspector/frameworks/framework.h"

static const struct gt_frame_row frames[] = {
	{ GT_FRAME_CONNECTING, GT_GLOBS("c10d::*") },
	{ GT_FRAME_INTERNAL, .files = GT_GLOBS("*-packages/torch/*") },
	{ 0 },
};

const struct gt_framework gt_framework_pytorch = {
	.id = "pytorch",
	.vocabulary = { "PyTorch" },
	.files = &gt_pytorch_files,
	.launchers =
		GT_GLOBS("torchrun", "pt_elastic", "accelerate", "deepspeed",
			 "* -m torch.distributed.*", "* -m deepspeed.launcher.*",
			 "* -m accelerate.commands.*", "*/bin/torchrun *", "*/bin/accelerate *"),
	.frames = frames,
};
