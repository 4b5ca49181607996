/* Which objects some code can refer to. This tells who could feed a queue or set an event. */
#ifndef GT_PYTHON_REFERENCES_H
#define GT_PYTHON_REFERENCES_H
#include "inspector/decode/python/frames.h"

/** Remembers what each object refers to, for all searches in one process. */
struct gt_references *gt_references_new(const struct gt_python_heap *heap);
void gt_references_free(struct gt_references *references);
typedef struct gt_references gt_references;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_references, gt_references_free)

/** The objects that a bounded search has found. Failing to find one proves nothing. */
struct gt_reachable {
	GArray *items;	   /**< Nearest first. The key of each is the name it was found by, or 0. */
	GHashTable *names; /**< Maps each object to that name. */
	unsigned near;	   /**< How many of the items are only a few references away. */
};

/** Search from a thread's frames, leaving out the @p skipped innermost ones. */
struct gt_reachable *gt_reachable_from_frames(struct gt_references *references,
					      const struct gt_thread *thread, const GArray *frames,
					      unsigned skipped);

/** Search from a function or a bound method, as if it had been called. */
struct gt_reachable *gt_reachable_from_callable(struct gt_references *references,
						uint64_t callable);

void gt_reachable_free(struct gt_reachable *reachable);
typedef struct gt_reachable gt_reachable;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_reachable, gt_reachable_free)

bool gt_reachable_is_near(const struct gt_reachable *reachable, uint64_t object);

static inline bool gt_reachable_has(const struct gt_reachable *reachable, uint64_t object)
{
	return g_hash_table_contains(reachable->names, GSIZE_TO_POINTER(object));
}

#endif
