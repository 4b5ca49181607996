#ifndef GT_VIEW_REGISTRY_H
#define GT_VIEW_REGISTRY_H
#include "inspector/kernels/diff.h"
#include "ui/report/report.h"

/** Print a one-line summary of the registry that was saved to @p path. */
void gt_view_registry(struct gt_page *page, const struct gt_registry *registry, const char *path);
json_t *gt_view_registry_json(const struct gt_registry *registry, const char *path);

/** The runtime's name and devices, and whether it uses oneDNN. */
json_t *gt_view_runtime_json(const struct gt_registry *registry);

/** One of two registries that are compared. */
struct gt_registry_side {
	const char *path;
	const struct gt_registry *registry;
	const GPtrArray *lacks;
};

void gt_view_registry_diff(struct gt_page *page, const struct gt_registry_side sides[2], bool all);
json_t *gt_view_registry_diff_json(const struct gt_registry_side sides[2]);

#endif
