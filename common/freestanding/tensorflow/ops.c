#include "common/freestanding/tensorflow/ops.h"

#include <string.h>

#include "common/freestanding/glob.h"

static const struct gt_tf_op ops[] = {
	{ "QueueDequeue*", GT_ACTION_TAKE, GT_RESOURCE_QUEUE },
	{ "QueueEnqueue*", GT_ACTION_GIVE, GT_RESOURCE_QUEUE },
	{ "*AccumulatorTakeGradient", GT_ACTION_TAKE, GT_RESOURCE_ACCUMULATOR },
	{ "*AccumulatorApplyGradient", GT_ACTION_GIVE, GT_RESOURCE_ACCUMULATOR },
	{ "BarrierTakeMany", GT_ACTION_TAKE, GT_RESOURCE_BARRIER },
	{ "BarrierInsertMany", GT_ACTION_GIVE, GT_RESOURCE_BARRIER },
	{ "*Unstage", GT_ACTION_TAKE, GT_RESOURCE_STAGING_AREA },
	{ "*MapUnstageNoKey", GT_ACTION_TAKE, GT_RESOURCE_STAGING_AREA },
	{ "*MapPeek", GT_ACTION_TAKE, GT_RESOURCE_STAGING_AREA },
	{ "StagePeek", GT_ACTION_TAKE, GT_RESOURCE_STAGING_AREA },
	{ "Stage", GT_ACTION_GIVE, GT_RESOURCE_STAGING_AREA },
	{ "*MapStage", GT_ACTION_GIVE, GT_RESOURCE_STAGING_AREA },
	{ "MutexLock", GT_ACTION_LOCK, GT_RESOURCE_MUTEX },
	{ "ConsumeMutexLock", GT_ACTION_UNLOCK, GT_RESOURCE_MUTEX },
	// Not NCCL's, which use no rendezvous, nor the public Recv, which may have no Send at all.
	{ "_Send", .action = GT_ACTION_SEND },
	{ "_HostSend", .action = GT_ACTION_SEND },
	{ "_Recv", .action = GT_ACTION_RECEIVE },
	{ "_HostRecv", .action = GT_ACTION_RECEIVE },
	{ "*PartitionedCall", .action = GT_ACTION_CALL },
	{ "*While", .action = GT_ACTION_CALL },
	{ "*If", .action = GT_ACTION_CALL },
	{ "*Case", .action = GT_ACTION_CALL },
	{ "RemoteCall", .action = GT_ACTION_CALL },
	{ "*IteratorGetNext*", .action = GT_ACTION_ITERATE },
	{ "ReduceDataset", .action = GT_ACTION_ITERATE },
	{ "DatasetToSingleElement", .action = GT_ACTION_ITERATE },
	{ "CollectiveAssignGroup*", .action = GT_ACTION_COMPUTE }, // It only works out a key.
	{ "Collective*", .action = GT_ACTION_COLLECTIVE },
	{ "LoopCond", .action = GT_ACTION_LOOP_TEST },
	{ "*Switch", .action = GT_ACTION_SWITCH },
	{ "_SwitchN", .action = GT_ACTION_SWITCH },
	{ "Merge", .action = GT_ACTION_MERGE },
	{ "RefMerge", .action = GT_ACTION_MERGE },
	{ "_XlaMerge", .action = GT_ACTION_MERGE },
	{ "_*Retval", .action = GT_ACTION_OUTPUT },
	{ "*", .action = GT_ACTION_COMPUTE },
};

/* This runs for every node, and fnmatch() is slow in a UTF-8 locale. */
static bool matches(const char *op, const char *pattern)
{
	size_t head = strcspn(pattern, "*?["), length = strlen(op);
	const char *star = strrchr(pattern, '*');
	size_t tail = star && !strpbrk(star, "?]") ? strlen(star + 1) : 0;
	return strncmp(op, pattern, head) == 0 && tail <= length &&
	       (!tail || strcmp(op + length - tail, star + 1) == 0) && GT_MATCHES(op, pattern);
}

const struct gt_tf_op *gt_tf_op_of(const char *op)
{
	size_t i = 0;
	while (i + 1 < sizeof ops / sizeof *ops && !matches(op, ops[i].pattern))
		i++;
	return &ops[i];
}
