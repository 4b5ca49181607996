/* State that outlives a step: queues, accumulators, mutexes and variables. */
#ifndef EX_RESOURCE_H
#define EX_RESOURCE_H
#include "runtime/executor/kernel.h"

struct ex_resource_def {
	const char *name; /**< Borrowed. */
	enum ex_resource_kind kind;
	uint32_t capacity;	/**< Of a queue: at least 1. */
	struct ex_tensor value; /**< What a variable starts with. */
};

/** Put a new resource on @p list, which starts as NULL. */
bool ex_resources_add(struct ex_resource **list, const struct ex_resource_def *def,
		      struct ex_error *error);

/** NULL if there is none of that name and kind. */
struct ex_resource *ex_resources_find(struct ex_resource *list, const char *name,
				      enum ex_resource_kind kind);

void ex_resources_free(struct ex_resource *list);

/** Not for variables: nothing waits for one, so graphtop is not told of them. */
enum gt_rt_resource_kind ex_resource_describe_kind(enum ex_resource_kind kind);

#endif
