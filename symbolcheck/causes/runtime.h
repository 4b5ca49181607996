/* A host as it stands when a plugin comes in: what it has loaded, and how it was built. */
#ifndef GT_CAUSES_RUNTIME_H
#define GT_CAUSES_RUNTIME_H
#include "symbolcheck/causes/fingerprint.h"

struct gt_runtime {
	struct gt_installation *host;
	char *name;
	struct gt_process_model *process;
	struct gt_loaded *core; /**< The library that plugins are meant to link, or the program. */
	struct gt_fingerprint fingerprint;
	GPtrArray *gaps;
};

/** Takes ownership of @p host, also when it fails. */
struct gt_runtime *gt_runtime_new(struct gt_system *system, struct gt_installation *host,
				  GError **error);
void gt_runtime_free(struct gt_runtime *runtime);
typedef struct gt_runtime gt_runtime;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_runtime, gt_runtime_free)

/** Whether @p loaded is the runtime's own code, and not a library that it uses. */
bool gt_runtime_owns(const struct gt_runtime *runtime, const struct gt_loaded *loaded);

/** How to build a plugin for it, as a sentence. @p plugin may be NULL. */
char *gt_runtime_rebuild_advice(const struct gt_runtime *runtime,
				const struct gt_fingerprint *plugin);

#endif
