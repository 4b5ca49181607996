/* PyTorch's launchers, and the rank that they give a process before it has joined any group. */
#include "common/process/procfs.h"
#include "inspector/decode/environment.h"
#include "inspector/decode/store.h"
#include "inspector/frameworks/pytorch/decoder.h"

const char *const gt_torch_launchers[] = { "torchrun",
					   "pt_elastic",
					   "accelerate",
					   "deepspeed",
					   "* -m torch.distributed.*",
					   "* -m deepspeed.launcher.*",
					   "* -m accelerate.commands.*",
					   "*/bin/torchrun *",
					   "*/bin/accelerate *",
					   NULL };

/* A rank's own children inherit its variables, so only a child of the launcher counts. */
void gt_torch_decode_launch(const struct gt_torch_decoder *decoder)
{
	const struct gt_look *look = decoder->look;
	g_autofree char *parent = look->target->core || look->process->forked
					  ? NULL
					  : gt_proc_command((int)look->process->parent);
	if (!gt_glob_matches(parent, gt_torch_launchers))
		return;
	g_auto(GStrv) environment = gt_environment_read(look->target);
	const char *host = g_environ_getenv(environment, "MASTER_ADDR");
	int64_t rank = gt_environment_number(environment, "RANK", INT32_MAX),
		port = gt_environment_number(environment, "MASTER_PORT", UINT16_MAX);
	if (!g_environ_getenv(environment, "LOCAL_RANK") || !host || rank == GT_ABSENT ||
	    port == GT_ABSENT)
		return;
	gt_process_set_rank(look->process, GT_TORCH_JOB, rank);
	gt_store_decode_server(look, host, (int)port);
}
