/* Facts beyond the registry that decide whether a model runs, found out through the C API. */
#ifndef GT_AGENT_FACTS_H
#define GT_AGENT_FACTS_H
#include <stddef.h>

struct tf_buffer {
	const void *data;
	size_t length;
};

/** Write the facts to @p fd. @p api is a handle for dlsym(). Returns NULL, or an error message. */
__attribute__((visibility("hidden"))) const char *gt_agent_write_facts(void *api, int fd);

#endif
