#include "runtime/tensorflow/hooks.h"

#include "runtime/tensorflow/calls.h"
#include "runtime/tensorflow/graphs.h"
#include "runtime/tensorflow/kernels.h"
#include "runtime/tensorflow/runs.h"

#define WRAP(name)                                                                                 \
	.wrapper = (gt_tfprobe_function)gt_tfprobe_on_##name,                                      \
	.real = (gt_tfprobe_function *)&gt_tfprobe_real_##name
#define CALL(name) .forwarding = GT_FORWARD_CALL, .entry = "tensorflow::" name

#define CONTEXT "15OpKernelContext"
#define EXECUTOR "12_GLOBAL__N_112ExecutorImpl"
#define IN_EXECUTOR                                                                                \
	.vtable = "_ZTVN10tensorflow" EXECUTOR "E",                                                \
	.library_marker = "_ZN10tensorflow" CONTEXT "D1Ev"
#define ARGS_AND_DONE "ERKNS_8Executor4ArgsESt8functionIFvRK*6StatusEEE"
#define REMOTE_MASTER "_ZTVN10tensorflow16GrpcRemoteMasterE"

// clang-format off
const struct gt_tfprobe_hook gt_tfprobe_hooks[] = {
	{ CONTEXT "C1EPNS0_6ParamsEi", GT_FOR_KERNEL_BEGIN, WRAP(context) },
	{ CONTEXT "C1EPNS0_6ParamsE", WRAP(eager_context) },
	{ CONTEXT "D1Ev", GT_FOR_KERNEL_END, WRAP(context_end) },
	{ CONTEXT "10set_outputEiRKNS_6TensorE", GT_FOR_BRANCHES, WRAP(output) },
	{ CONTEXT "10set_outputEiONS_6TensorE", WRAP(moved_output) },
	{ CONTEXT "31forward_ref_input_to_ref_outputEii", WRAP(ref_output) },
	{ "8OpKernelD2Ev", WRAP(kernel_end) },

	{ EXECUTOR "8RunAsync" ARGS_AND_DONE, GT_FOR_STEP_BEGIN, WRAP(run), IN_EXECUTOR },
	{ EXECUTOR "16RunAsyncInternal" ARGS_AND_DONE, GT_FOR_STEP_BEGIN, WRAP(run), IN_EXECUTOR },
	{ EXECUTOR "D0Ev", GT_FOR_GRAPH_END, WRAP(executor_end), IN_EXECUTOR },

	{ "13DirectSession3RunE*", GT_FOR_CALLS, CALL("DirectSession::Run") },
	{ "13DirectSession4PRunE*", CALL("DirectSession::PRun") },
	{ "13DirectSession11RunCallableE*", CALL("DirectSession::RunCallable") },
	{ "13DirectSession12MakeCallableE*", CALL("DirectSession::MakeCallable") },
	{ "13DirectSession6CreateE*", CALL("DirectSession::Create") },
	{ "13DirectSession6ExtendE*", CALL("DirectSession::Extend") },
	{ "17KernelAndDeviceOp3RunE*", CALL("KernelAndDeviceOp::Run") },
	{ "19KernelAndDeviceFunc3RunE*", CALL("KernelAndDeviceFunc::Run") },
	{ "17KernelAndDeviceOp4InitE*", CALL("KernelAndDeviceOp::Init") },
	{ "19KernelAndDeviceFunc4InitE*", CALL("KernelAndDeviceFunc::Init") },
	{ "11LocalMaster13CreateSessionE*", CALL("LocalMaster::CreateSession") },
	{ "11LocalMaster13ExtendSessionE*", CALL("LocalMaster::ExtendSession") },
	{ "11LocalMaster11RunCallableE*", CALL("LocalMaster::RunCallable") },
	{ "11LocalMaster7RunStepE*", .forwarding = GT_FORWARD_RUN_STEP, .entry = "tensorflow::LocalMaster::RunStep" },
	{ "16GrpcRemoteMaster7RunStepE*", CALL("GrpcRemoteMaster::RunStep"), .vtable = REMOTE_MASTER, .library_marker = REMOTE_MASTER },

	{ "22InMemoryRunStepRequest9num_feedsEv", WRAP(count_feeds) },
	{ "23InMemoryRunGraphRequest11set_step_idE[lx]", GT_FOR_STEP_IDS, WRAP(local_step_id) },
	{ "27MutableProtoRunGraphRequest11set_step_idE[lx]", WRAP(remote_step_id) },
	{ "21CreateNonCachedKernelE*", GT_FOR_NEW_KERNELS, .forwarding = GT_FORWARD_NEW_KERNEL },
	{ "10GrpcServer5StartEv", GT_FOR_SERVERS, .forwarding = GT_FORWARD_SERVER_START },
	{ "10GrpcServer4JoinEv", .forwarding = GT_FORWARD_SERVER_JOIN },
	{ 0 },
};
// clang-format on
