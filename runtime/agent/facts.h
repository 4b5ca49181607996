/* What decides whether a model runs, beyond the registry. It is found out through the C API. */
#ifndef GT_AGENT_FACTS_H
#define GT_AGENT_FACTS_H
#include <stddef.h>

struct tf_buffer {
	const void *data;
	size_t length;
};

/** @p api is a handle for dlsym(). Returns NULL, or why that could not be done. */
__attribute__((visibility("hidden"))) const char *gt_agent_write_facts(void *api, int fd);

#endif
