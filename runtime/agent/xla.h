/* XlaCallModule names the versions that it takes only when it refuses one. */
#ifndef GT_AGENT_XLA_H
#define GT_AGENT_XLA_H

/** Write those refusals to @p fd as facts, if there is such an op. @p options are a session's. */
__attribute__((visibility("hidden"))) void gt_agent_write_xla_refusals(void *api, void *options,
								       int fd);

#endif
