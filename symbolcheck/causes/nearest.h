/* The exports that come nearest to symbols that are missing. */
#ifndef GT_NEAREST_H
#define GT_NEAREST_H
#include "symbolcheck/causes/names.h"
#include "symbolcheck/loader/process.h"

enum gt_nearness {
	GT_NEAR_NOTHING,
	GT_NEAR_CLASS,	 /**< Its class is exported, but no member of that name. */
	GT_NEAR_NAME,	 /**< The same name, with other parameters. */
	GT_NEAR_LINKAGE, /**< The same name, but only one of the two is extern "C". */
	GT_NEAR_SPELLING /**< The same declaration, as another build spells it. */
};

struct gt_nearest {
	enum gt_nearness nearness;
	const char *readable; /**< Belongs to the index. */
	struct gt_loaded_dso *holder;
};

struct gt_export_index;

/** One pass over the exports of @p objects keeps those that may be near one of @p symbols. */
struct gt_export_index *gt_export_index_new(const GPtrArray *objects, const GPtrArray *symbols);
void gt_export_index_free(struct gt_export_index *index);
typedef struct gt_export_index gt_export_index;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_export_index, gt_export_index_free)

struct gt_nearest gt_nearest_export(struct gt_export_index *index, const char *symbol);

#endif
