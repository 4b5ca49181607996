/* Waits that only a thread's frames give away. */
#include "common/base/text.h"
#include "inspector/decode/waits.h"

enum {
	MOST_INNER_FRAMES = 24
};

/* A thread in one of these uses a whole processor, and does no work. */
static const struct spin {
	const char *awaited;
	const char *functions[16], *modules[4];
} spins[] = {
	{ "the GPU",
	  { "cu*Synchronize*", "cuMemcpyDtoH_v2*", "cudaMemcpy", "hip*Synchronize", "hipMemcpy",
	    "*::EventMgr::PollLoop" },
	  { NULL } },
	{ "MPI",
	  { "MPI_Wait*", "PMPI_Wait*", "PMPI_Barrier", "PMPI_Recv", "PMPI_*robe", "PMPI_Ssend",
	    "PMPI_Send", "PMPI_Sendrecv", "PMPI_All*", "PMPI_Bcast", "PMPI_Reduce*", "PMPI_Gather*",
	    "PMPI_Scatter*", "PMPI_Finalize", "opal_progress" },
	  { "libmpi.so*", "libmpich*", "libopen-pal*" } },
	{ "OpenMP",
	  { "gomp_*barrier_wait*", "GOMP_barrier*", "do_spin", "__kmp_*wait*", "kmp_flag_*::wait",
	    "__kmp_*barrier*", "__kmpc_barrier" },
	  { NULL } },
	{ "NCCL", { "ncclProxyProgress*" }, { "libnccl*" } },
	{ "a spin lock", { "pthread_spin_lock" }, { NULL } },
	{ "its turn", { "sched_yield", "__sched_yield", "__GI___sched_yield" }, { NULL } },
};

static const char *module_of(const struct gt_look *look, const struct gt_sample_frame *frame)
{
	const struct gt_image *image = gt_target_image(look->target, frame->pc);
	return image ? gt_text_basename(image->path) : NULL;
}

static bool is_in_spin(const struct gt_look *look, const struct gt_sample *sample,
		       const struct spin *spin)
{
	for (int i = 0; i < MIN((int)sample->frames->len, MOST_INNER_FRAMES); i++) {
		const struct gt_sample_frame *frame = gt_sample_frame(sample, i);
		// Past these lies the caller of other work, such as a callback or an OpenMP task.
		if (GT_MATCHES(frame->function, "_PyEval_*", "*._omp_fn*", "*omp_outlined*",
			       "__kmp_invoke_*"))
			break;
		if (gt_glob_matches(frame->function, spin->functions) ||
		    gt_glob_matches(module_of(look, frame), spin->modules))
			return true;
	}
	return false;
}

/* GNU OpenMP is stripped in most wheels, but does little itself except wait. */
static bool is_in_stripped_openmp(const struct gt_look *look, const struct gt_sample *sample)
{
	return sample->frames->len &&
	       GT_MATCHES(module_of(look, gt_sample_frame(sample, 0)), "libgomp*");
}

void gt_library_wait_decode(const struct gt_look *look, const struct gt_sample *sample,
			    struct gt_thread *thread)
{
	// These listen only until the other members of their group have connected.
	if (thread->wait == GT_WAIT_LISTEN &&
	    GT_SAMPLE_FIND(sample, "gloo::*", "c10d::*", "nccl*", "bootstrap*", "*MPI_*", "PMI*") !=
		    GT_ABSENT)
		thread->wait = GT_WAIT_EVENTS;
	// A spin may be caught in a system call that does not block.
	if (thread->wait != GT_WAIT_NONE && sample->stat.state != 'R')
		return;
	const char *awaited = is_in_stripped_openmp(look, sample) ? "OpenMP" : NULL;
	for (size_t i = 0; !awaited && i < G_N_ELEMENTS(spins); i++)
		if (is_in_spin(look, sample, &spins[i]))
			awaited = spins[i].awaited;
	if (!awaited)
		return;
	thread->wait = GT_WAIT_SPIN;
	thread->timeout_ns = GT_ABSENT;
	thread->peers_known = false;
	g_array_set_size(thread->peers, 0);
	gt_text_replace(&thread->wait_name, g_strdup(awaited));
}
