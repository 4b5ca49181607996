/* What to do about a finding, in PyTorch's terms. */
#include "inspector/frameworks/pytorch/decoder.h"

#define BACKWARD "*/torch/autograd/*"
#define WORKER "*/torch/utils/data/_utils/worker.py"
#define FSDP "*/torch/distributed/*fsdp/*"

#define SAME_NUMBER_OF_BATCHES                                                                     \
	"Give every rank the same number of batches, for example with DistributedSampler and "     \
	"drop_last=True, or wrap the loop in `with model.join():`."
#define SAME_MODULES                                                                               \
	"Run the same sharded modules in the same order on every rank. Do not skip one on some "   \
	"ranks only, and give every rank the same number of batches."

#define PENDING_WORK                                                                               \
	"Start every asynchronous collective on all ranks of its group, and wait() for it before " \
	"destroy_process_group()."
#define INHERITED_LOCK                                                                             \
	"Pass multiprocessing_context=\"spawn\" to DataLoader, or make the lock anew in "          \
	"worker_init_fn. A forked worker inherits locks, but not the threads that hold them."

const struct gt_advice gt_torch_advice[] = {
	{ "peer-not-started",
	  "Start that rank, or read its log if it has already ended. Check that world_size counts "
	  "the ranks that exist, and that all have the same MASTER_ADDR and MASTER_PORT." },
	{ "peer-gone",
	  "Read the end of that rank's log and look for an out-of-memory kill in dmesg. Start the "
	  "job with torchrun, which ends the other ranks when one dies." },
	{ "collective-member-missing", SAME_MODULES, .inside = FSDP },
	{ "collective-member-missing", SAME_NUMBER_OF_BATCHES, .inside = BACKWARD },
	{ "collective-member-missing", PENDING_WORK, .inside = GT_TORCH_C10D_FILE,
	  .function = "destroy_process_group" },
	{ "collective-member-missing", PENDING_WORK, .function = "c10d::*::~*" },
	{ "collective-member-missing",
	  "Call new_group() on every rank and in the same order, also on those that are not "
	  "members.",
	  .inside = GT_TORCH_C10D_FILE, .function = "new_group" },
	{ "collective-member-missing",
	  "Make every rank of the group call this collective. Look for code under `if rank == 0`, "
	  "such as saving, logging or a metric, and for loops whose length differs between "
	  "ranks." },
	{ "collective-mismatch", SAME_MODULES, .inside = FSDP },
	{ "collective-mismatch",
	  "Make every rank run backward() equally often. To skip a batch, skip it on all ranks or "
	  "multiply its loss by zero. For inputs of uneven length, use drop_last=True or `with "
	  "model.join():`. Look also for a collective under `if rank == 0`.",
	  .inside = BACKWARD },
	{ "collective-mismatch",
	  "Make every rank call the same collectives in the same order, with the same `group=`. "
	  "Look for code under `if rank == 0`, such as saving, logging or a metric." },
	{ "gradient-missing", "Pass find_unused_parameters=True to DistributedDataParallel, or "
			      "make the loss depend on every parameter on every rank." },
	{ "error-not-raised",
	  "Mend that error first. So that the next one is printed, call no collective in `finally` "
	  "or `except`; destroy_process_group() needs no barrier before it." },
	{ "transfer-unmatched",
	  "Give every send a matching receive, with the same tag and group. Where ranks exchange "
	  "tensors, let one side send first, or use isend() and irecv(), or batch_isend_irecv()." },
	{ "loader-stuck",
	  "Give that wait a timeout, or pass timeout= to DataLoader. With num_workers=0 the same "
	  "code runs in the trainer, where it is easier to debug." },
	{ "fork-after-start", "Start children with multiprocessing.get_context(\"spawn\"), or call "
			      "torch.set_num_threads(1) first thing in the child. OpenMP's threads "
			      "do not survive fork()." },
	{ "python-lock-deadlock", INHERITED_LOCK, .inside = WORKER },
	{ "lock-owner-gone", INHERITED_LOCK, .inside = WORKER },
	{ "collective-stalled",
	  "Every rank has queued it, so one GPU is still in an earlier kernel, or the network has "
	  "stalled. Look for Xid errors in dmesg on each host, and run again with NCCL_DEBUG=INFO "
	  "and CUDA_LAUNCH_BLOCKING=1, which stops at the line that starts a stuck kernel.",
	  .function = "cu*" },
	{ "collective-stalled",
	  "Check the network between the ranks, and GLOO_SOCKET_IFNAME or NCCL_SOCKET_IFNAME. With "
	  "NCCL, run again with NCCL_DEBUG=INFO, and look for Xid errors in dmesg." },
	{ 0 },
};
