/* The cause of each missing symbol, judged together with all the others. */
#ifndef GT_CLASSIFY_H
#define GT_CLASSIFY_H
#include "symbolcheck/causes/nearest.h"
#include "symbolcheck/causes/runtime.h"

/** Root causes first: fixing one may well fix those after it. */
enum gt_cause {
	GT_CAUSE_RUNTIME_SKEW,
	GT_CAUSE_PROTOBUF_SKEW,
	GT_CAUSE_LIBCXX,
	GT_CAUSE_STRING_ABI,
	GT_CAUSE_STANDARD,
	GT_CAUSE_ABSEIL,
	GT_CAUSE_HIDDEN,
	GT_CAUSE_DEPENDENCY_SKEW,
	GT_CAUSE_SYMBOL_VERSION,
	GT_CAUSE_NOT_LINKED,
	GT_CAUSE_TYPEINFO,
	GT_CAUSE_NOWHERE,
	GT_CAUSES,
};

struct gt_missing_symbol {
	const char *symbol;
	const struct gt_obstacle *obstacle; /**< NULL if only the name is known. */
	char *readable;
	enum gt_cause cause;
	struct gt_loaded_dso *holder; /**< Has it or its nearest export; or NULL. */
	struct gt_nearest nearest;
	bool is_inferred; /**< The cause was inferred, not proved by a symbol table. */
};

struct gt_classification {
	const struct gt_simulated_runtime *runtime;
	const struct gt_load *load;	     /**< NULL if the plugin is not at hand. */
	const struct gt_fingerprint *plugin; /**< NULL if `load` is, or if it is not known. */
	GPtrArray *missing;

	GPtrArray *indexes; /**< The export indexes that `missing` points into. */
};

/** Classify the missing symbols of @p load. If that is NULL, classify only @p symbol. */
struct gt_classification *gt_classify(const struct gt_simulated_runtime *runtime,
				      const struct gt_load *load,
				      const struct gt_fingerprint *plugin, const char *symbol);
void gt_classification_free(struct gt_classification *classes);
typedef struct gt_classification gt_classification;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_classification, gt_classification_free)

#endif
