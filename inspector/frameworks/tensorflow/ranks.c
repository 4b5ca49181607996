/*
 * Jobs that have no cluster of TensorFlow's, because a library such as Horovod joins their ranks.
 * Its ops are asynchronous kernels, and the ranks match them by the names of their nodes.
 */
#include "inspector/decode/environment.h"
#include "inspector/frameworks/exchanges.h"
#include "inspector/frameworks/tensorflow/decoder.h"

#define JOB "rank"

static const struct launcher {
	const char *rank, *size, *job[2];
} launchers[] = {
	{ "HOROVOD_RANK",
	  "HOROVOD_SIZE",
	  { "HOROVOD_GLOO_RENDEZVOUS_ADDR", "HOROVOD_GLOO_RENDEZVOUS_PORT" } },
	{ "OMPI_COMM_WORLD_RANK",
	  "OMPI_COMM_WORLD_SIZE",
	  { "PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid" } },
	{ "PMI_RANK", "PMI_SIZE", { "PMI_KVSNAME", "SLURM_JOB_ID" } },
	{ "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", { "SLURM_JOB_ID", "SLURM_STEP_ID" } },
};

/* Returns the number of ranks, or 0 if no launcher has started the process as one of several. */
static int64_t read_rank(const struct gt_look *look)
{
	g_auto(GStrv) environment = gt_environment_read(look->target);
	for (const struct launcher *launcher = launchers;
	     launcher < launchers + G_N_ELEMENTS(launchers); launcher++) {
		int64_t size =
			gt_environment_number(environment, launcher->size, GT_MAX_MAP_ENTRIES);
		int64_t rank =
			size > 1 ? gt_environment_number(environment, launcher->rank, size - 1)
				 : GT_ABSENT;
		if (rank == GT_ABSENT)
			continue;
		const char *first = g_environ_getenv(environment, launcher->job[0]),
			   *second = g_environ_getenv(environment, launcher->job[1]);
		gt_process_set_rank(look->process, JOB, rank);
		look->process->cluster = g_strdelimit(
			g_strdup_printf("%s:%s", first ? first : "", second ? second : ""), " ",
			'_');
		return size;
	}
	return 0;
}

static bool is_collective(const struct gt_tf_running_kernel *kernel)
{
	const struct gt_node *node = gt_tf_running_node(kernel);
	g_autofree char *op = g_ascii_strdown(node->op, -1);
	return kernel->is_async && node->action == GT_ACTION_COMPUTE &&
	       !g_str_has_prefix(op, "nccl") &&
	       GT_MATCHES(op, "*allreduce*", "*allgather*", "*alltoall*", "*reducescatter*",
			  "*broadcast*", "*barrier*", "*pushpull*");
}

void gt_tf_decode_rank(const struct gt_tf_decoder *decoder)
{
	struct gt_process *process = decoder->look->process;
	// A rank's own children inherit its variables.
	if (process->task || process->members->len || process->forked ||
	    GT_MATCHES(process->command, "*multiprocessing*"))
		return;
	gt_each(struct gt_step, step, process->steps)
		gt_each(struct gt_node, node, step->nodes)
			if (node->action == GT_ACTION_COLLECTIVE)
				return;
	g_autoptr(GArray) ranks = gt_all_ranks(read_rank(decoder->look));
	gt_each(struct gt_tf_run, run, decoder->runs)
		gt_each(struct gt_tf_running_kernel, kernel, run->kernels) {
			struct gt_node *node = gt_tf_running_node(kernel);
			if (ranks->len && is_collective(kernel))
				gt_node_set_group(node, gt_process_add_ranks(process, node->name,
									     NULL, JOB, ranks));
		}
}
