/* Registries that were read before, and are good while nothing that they came from has changed. */
#ifndef GT_KERNELS_FORMATS_CACHE_H
#define GT_KERNELS_FORMATS_CACHE_H
#include "inspector/kernels/formats/ask.h"

/** The place in the cache for the answer to one request. */
struct gt_cache_entry;

/** Where registries are kept for this user; NULL if the user has turned that off. */
char *gt_registry_cache_directory(void);

/**
 * Returns NULL if the answer to @p request cannot be kept. @p package is NULL for TensorFlow. The
 * arguments must outlive the entry.
 */
struct gt_cache_entry *gt_cache_entry_new(struct gt_installation *installation,
					  const struct gt_runtime_package *package,
					  const struct gt_registry_request *request);
void gt_cache_entry_free(struct gt_cache_entry *entry);
typedef struct gt_cache_entry gt_cache_entry;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_cache_entry, gt_cache_entry_free)

/** Returns NULL unless the entry is there, whole and current. */
struct gt_registry *gt_cache_entry_load(const struct gt_cache_entry *entry);

/** Call this before the runtime starts. It adds to the installation's environment. */
void gt_cache_entry_watch(struct gt_cache_entry *entry);

/** Keep what the runtime has answered, if that is safe. A failure is silent. */
void gt_cache_entry_store(const struct gt_cache_entry *entry, const struct gt_registry *registry);

#endif
