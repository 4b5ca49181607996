/* The tensors of a model that are fetched and fed, which decide what has to run. */
#ifndef GT_KERNELS_ROOTS_H
#define GT_KERNELS_ROOTS_H
#include "inspector/kernels/tensorflow/check.h"
#include "inspector/kernels/tensorflow/read/model.h"

/** Tensor names, borrowed. With no fetches, all of the main graph is to run. */
struct gt_plan_roots {
	GPtrArray *fetches, *feeds;
	GPtrArray *inputs; /**< Those of the signatures that do not count as fed. */
	bool is_narrowed;
	/** A SavedModel without signatures is used through its functions. */
	bool calls_any_function;
};

/** Clear @p ret even if this fails. */
bool gt_plan_roots_find(const struct gt_tfmodel *model, const struct gt_model_options *options,
			struct gt_plan_roots *ret, GError **error);
void gt_plan_roots_clear(struct gt_plan_roots *roots);
typedef struct gt_plan_roots gt_plan_roots;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gt_plan_roots, gt_plan_roots_clear)

#endif
