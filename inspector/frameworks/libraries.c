/* The frames of the system's libraries, and of those that several frameworks build on. */
#include "inspector/frameworks/framework.h"

const struct gt_frame_row gt_library_frames[] = {
	// With glibc's debug information, a backtrace names its functions and not its module.
	{ GT_FRAME_SYSTEM,
	  GT_GLOBS("std::*", "absl::*", "Absl*", "nsync::*", "*::condition_variable::*", "__GI_*",
		   "__libc_*", "_*pthread_*", "pthread_*", "__futex*", "futex_*", "__lll_*",
		   "lll_*", "__gthread_*", "syscall", "*syscall_cancel*", "start_thread",
		   "thread_start", "clone", "clone3", "__clone*", "execute_native_thread_routine"),
	  GT_GLOBS("libc.so*", "libc-2*", "libpthread*", "libstdc++*") },
	{ GT_FRAME_CRASH, GT_GLOBS("abort", "__GI_abort", "__assert_fail", "*LogMessageFatal*") },
	{ GT_FRAME_INTERPRETER, GT_GLOBS("_PyEval_Eval*", "PyEval_Eval*") },

	{ GT_FRAME_INTERNAL, GT_GLOBS("grpc_*", "grpc::*", "blas_thread_server"),
	  GT_GLOBS("libgrpc*", "libgpr*") },
	{ GT_FRAME_NO_PYTHON,
	  .modules = GT_GLOBS("libgrpc*", "libgpr*", "libcuda*", "libnccl*", "*openblas*",
			      "libgomp*", "lib*omp*.so*", "libjemalloc*", "libgraphtop*", "libmpi*",
			      "libuc[spt].so*", "libpmix*", "libopen-pal*", "libzmq*") },
	{ GT_FRAME_CONNECTING, GT_GLOBS("gloo::*", "nccl*", "bootstrap*", "*MPI_*", "PMI*") },
	{ GT_FRAME_PARALLEL_WORK, GT_GLOBS("*._omp_fn*", "*omp_outlined*", "__kmp_invoke_*") },
	// The GPU's driver calls these to compile a kernel, which is work and no wait.
	{ GT_FRAME_PARALLEL_WORK,
	  .modules = GT_GLOBS("libnvidia-ptxjit*", "libnvidia-nvvm*", "libamd_comgr*") },
	{ GT_FRAME_INTERNAL, GT_GLOBS("llvm::*", "mlir::*"), .activity = "compiling" },
	{ GT_FRAME_OPENMP, .modules = GT_GLOBS("libgomp*") },

	// GNU OpenMP is stripped in most wheels, but does little itself except wait.
	{ GT_FRAME_SPIN, .modules = GT_GLOBS("libgomp*"), .awaited = "OpenMP",
	  .is_only_innermost = true },
	// Any call into the driver spins once the device's queue is full, and the driver is
	// stripped.
	{ GT_FRAME_SPIN | GT_FRAME_DEVICE,
	  GT_GLOBS("cu*Synchronize*", "cuMemcpyDtoH_v2*", "cudaMemcpy", "hip*Synchronize",
		   "hipMemcpy"),
	  GT_GLOBS("libcuda.so*", "libamdhip64*", "libhsa-runtime*"), .awaited = "the GPU" },
	{ GT_FRAME_SPIN,
	  GT_GLOBS("MPI_Wait*", "PMPI_Wait*", "PMPI_Barrier", "PMPI_Recv", "PMPI_*robe",
		   "PMPI_Ssend", "PMPI_Send", "PMPI_Sendrecv", "PMPI_All*", "PMPI_Bcast",
		   "PMPI_Reduce*", "PMPI_Gather*", "PMPI_Scatter*", "PMPI_Finalize",
		   "opal_progress"),
	  GT_GLOBS("libmpi.so*", "libmpich*", "libopen-pal*"), .awaited = "MPI" },
	{ GT_FRAME_SPIN,
	  GT_GLOBS("gomp_*barrier_wait*", "GOMP_barrier*", "do_spin", "__kmp_*wait*",
		   "kmp_flag_*::wait", "__kmp_*barrier*", "__kmpc_barrier"),
	  .awaited = "OpenMP" },
	{ GT_FRAME_SPIN, GT_GLOBS("ncclProxyProgress*"), GT_GLOBS("libnccl*"), .awaited = "NCCL" },
	{ GT_FRAME_SPIN, GT_GLOBS("pthread_spin_lock"), .awaited = "a spin lock" },
	{ GT_FRAME_SPIN, GT_GLOBS("sched_yield", "__sched_yield", "__GI___sched_yield"),
	  .awaited = "its turn" },

	{ GT_FRAME_MONITOR, GT_GLOBS("run"),
	  .files = GT_GLOBS("*/tqdm/_monitor.py", "*/rich/live.py", "*/event_file_writer.py") },
	{ GT_FRAME_MONITOR, GT_GLOBS("run", "_thread_main", "_watch_pipe_fd"),
	  .files = GT_GLOBS("*/ipykernel/*", "*/IPython/core/history.py") },
	{ GT_FRAME_MONITOR, GT_GLOBS("_handle_workers", "_serve"),
	  .files = GT_GLOBS("*multiprocess*/pool.py", "*multiprocess*/resource_sharer.py") },
	{ 0 },
};
