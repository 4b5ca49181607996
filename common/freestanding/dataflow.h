/* The runtime-neutral terms in which decoders describe a graph. */
#ifndef GT_DATAFLOW_H
#define GT_DATAFLOW_H

/** What a node does to a wait, or to the flow of values. The analysis knows no op names. */
enum gt_action {
	GT_ACTION_COMPUTE,
	GT_ACTION_TAKE,
	GT_ACTION_GIVE,
	GT_ACTION_LOCK,
	GT_ACTION_UNLOCK,
	GT_ACTION_SEND,
	GT_ACTION_RECEIVE,
	GT_ACTION_CALL,
	GT_ACTION_ITERATE,
	GT_ACTION_COLLECTIVE,
	GT_ACTION_LOOP_TEST,
	GT_ACTION_SWITCH,
	GT_ACTION_MERGE,
	GT_ACTION_OUTPUT,
};

enum gt_resource_kind {
	GT_RESOURCE_QUEUE,
	GT_RESOURCE_ACCUMULATOR,
	GT_RESOURCE_BARRIER,
	GT_RESOURCE_STAGING_AREA,
	GT_RESOURCE_MUTEX,
};

#endif
