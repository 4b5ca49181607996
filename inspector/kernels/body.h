/* The nodes and edges of one graph or function. */
#ifndef GT_KERNELS_BODY_H
#define GT_KERNELS_BODY_H
#include "inspector/kernels/plan.h"
#include "inspector/kernels/roots.h"

/** @p attributes as struct gt_value, with the template parameters of @p body filled in. */
GPtrArray *gt_values_new(const struct gt_body *body, Tf__Attr *const *attributes, size_t count);

/** @p source may be NULL. Takes ownership of @p text. */
void gt_values_add(GPtrArray *values, const char *name, char *text, const Tf__AttrValue *source);

/** Takes ownership of @p bindings. */
struct gt_body *gt_body_new(const Tf__FunctionDef *function, GPtrArray *bindings);
void gt_body_free(void *body);

/** Add its nodes, and mark those that are needed. Only the main graph uses @p roots. */
bool gt_body_fill(struct gt_body *body, const struct gt_plan *plan, const struct gt_roots *roots,
		  GError **error);

#endif
