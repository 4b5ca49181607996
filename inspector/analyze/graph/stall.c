#include "inspector/analyze/graph/stall.h"

uint64_t gt_stall_step(const struct gt_stall *stall)
{
	if (stall->thread && (stall->thread->step || !stall->thread->entry))
		return stall->thread->step;
	gt_each(struct gt_vertex, vertex, stall->dependencies->vertices)
		if (vertex->step)
			return vertex->step->id == UINT64_MAX ? 0 : vertex->step->id;
	return 0;
}

const struct gt_step *gt_stall_timed_step(const struct gt_stall *stall)
{
	gt_each(struct gt_vertex, vertex, stall->dependencies->vertices)
		if (vertex->step && stall->needs_runtime)
			return vertex->step->usual_ns > 0 ? vertex->step : NULL;
	return NULL;
}

const char *gt_stall_call(const struct gt_stall *stall)
{
	const struct gt_thread *user = stall->user;
	if (user && user->entry)
		return gt_thread_entry_name(user);
	return user && (user != stall->thread || gt_thread_has_delegated(user)) ? user->api : NULL;
}
