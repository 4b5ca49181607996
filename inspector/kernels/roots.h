/* What of a model is to be run. */
#ifndef GT_KERNELS_ROOTS_H
#define GT_KERNELS_ROOTS_H
#include "inspector/kernels/check.h"
#include "inspector/kernels/read/model.h"

/** Tensor names, borrowed. With no fetches, all of the main graph is to run. */
struct gt_roots {
	GPtrArray *fetches, *feeds;
	bool is_narrowed;
	bool calls_any_function; /**< A SavedModel that has no signature is used through them. */
};

/** Clear @p ret even if this fails. */
bool gt_roots_find(const struct gt_model *model, const struct gt_kernel_question *question,
		   struct gt_roots *ret, GError **error);
void gt_roots_clear(struct gt_roots *roots);
typedef struct gt_roots gt_roots;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gt_roots, gt_roots_clear)

#endif
