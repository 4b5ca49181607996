/* A runtime just before it loads a plugin: what it has loaded, and how it was built. */
#ifndef GT_CAUSES_RUNTIME_H
#define GT_CAUSES_RUNTIME_H
#include "common/base/finding.h"
#include "common/installed/packages.h"
#include "symbolcheck/causes/fingerprint.h"

struct gt_simulated_runtime {
	struct gt_installation *installation;
	char *name;
	struct gt_simulated_process *process;
	struct gt_loaded_dso
		*core; /**< The library that plugins are meant to link, or the program. */
	struct gt_fingerprint fingerprint;
	GPtrArray *gaps;
	struct gt_packages *packages;
	struct gt_finding *failure; /**< Why the runtime itself does not load, or NULL. */
};

/** Takes ownership of @p installation, also when it fails. */
struct gt_simulated_runtime *gt_simulated_runtime_new(struct gt_system *system,
						      struct gt_installation *installation,
						      GError **error);
void gt_simulated_runtime_free(struct gt_simulated_runtime *runtime);
typedef struct gt_simulated_runtime gt_simulated_runtime;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_simulated_runtime, gt_simulated_runtime_free)

/** Whether @p loaded is the runtime's own code, and not a library that it uses. */
bool gt_simulated_runtime_owns(const struct gt_simulated_runtime *runtime,
			       const struct gt_loaded_dso *loaded);

/** A sentence that says how to get a plugin that suits @p runtime. @p plugin may be NULL. */
char *gt_simulated_runtime_rebuild_advice(const struct gt_simulated_runtime *runtime,
					  const struct gt_fingerprint *plugin);

#endif
