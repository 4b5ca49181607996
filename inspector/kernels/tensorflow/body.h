/* The nodes and edges of one graph or function. */
#ifndef GT_KERNELS_BODY_H
#define GT_KERNELS_BODY_H
#include "inspector/kernels/tensorflow/plan.h"
#include "inspector/kernels/tensorflow/roots.h"

/**
 * Convert @p attributes to struct gt_plan_attribute, filling in the template parameters of @p body.
 */
GPtrArray *gt_plan_attributes_new(const struct gt_plan_body *body, Tf__Attr *const *attributes,
				  size_t count);

/** Append an attribute, and take ownership of @p text. @p source may be NULL. */
void gt_plan_attributes_add(GPtrArray *values, const char *name, char *text,
			    const Tf__AttrValue *source);

/** Takes ownership of @p bindings. */
struct gt_plan_body *gt_plan_body_new(const Tf__FunctionDef *function, GPtrArray *bindings);
void gt_plan_body_free(void *body);

/** Add the body's nodes, and mark those that are needed. Only the main graph uses @p roots. */
bool gt_plan_body_fill(struct gt_plan_body *body, const struct gt_plan *plan,
		       const struct gt_plan_roots *roots, GError **error);

#endif
