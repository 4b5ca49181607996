/* PyTorch's launchers, and the rank that they give a process before it has joined any group. */
#include <string.h>

#include "common/process/procfs.h"
#include "inspector/decode/store.h"
#include "inspector/frameworks/pytorch/decoder.h"

enum {
	LARGEST_ENVIRONMENT = 1 << 20
};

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

/* Reading /proc/PID/environ would bring a swapped page back in. */
static char **read_environment(const struct gt_target *target)
{
	GPtrArray *variables = g_ptr_array_new();
	struct gt_proc_stat stat = { 0 };
	gt_proc_stat(target->pid, target->live_tid, &stat);
	size_t size = MIN(stat.environment_end - stat.environment_start, LARGEST_ENVIRONMENT);
	g_autofree char *text = g_malloc0(size + 1);
	size = gt_target_copy(target, stat.environment_start, text, size);
	for (const char *at = text; at < text + size; at += strlen(at) + 1)
		g_ptr_array_add(variables, g_strdup(at));
	g_ptr_array_add(variables, NULL);
	return (char **)g_ptr_array_free(variables, FALSE);
}

static int64_t number_in(char **environment, const char *name, int64_t largest)
{
	const char *text = g_environ_getenv(environment, name);
	gint64 number;
	return text && g_ascii_string_to_signed(text, 10, 0, largest, &number, NULL) ? number
										     : GT_ABSENT;
}

/* A rank's own children inherit its variables, so only a child of the launcher counts. */
void gt_torch_decode_launch(const struct gt_torch_decoder *decoder)
{
	const struct gt_look *look = decoder->look;
	g_autofree char *parent = look->target->core || look->process->forked
					  ? NULL
					  : gt_proc_command((int)look->process->parent);
	if (!gt_glob_matches(parent, gt_torch_launchers))
		return;
	g_auto(GStrv) environment = read_environment(look->target);
	const char *host = g_environ_getenv(environment, "MASTER_ADDR");
	int64_t rank = number_in(environment, "RANK", INT32_MAX),
		port = number_in(environment, "MASTER_PORT", UINT16_MAX);
	if (!g_environ_getenv(environment, "LOCAL_RANK") || !host || rank == GT_ABSENT ||
	    port == GT_ABSENT)
		return;
	gt_torch_set_rank(look->process, rank);
	gt_store_decode_server(look, host, (int)port);
}
