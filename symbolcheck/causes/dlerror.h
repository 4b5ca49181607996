/* What the errors of the loader and the runtimes mean, when no file is at hand to look at. */
#ifndef GT_CAUSES_DLERROR_H
#define GT_CAUSES_DLERROR_H
#include "common/base/finding.h"

/** The cause of the most telling error in @p text, undefined symbols apart; or NULL. */
struct gt_finding *gt_dlerror_explain(const char *text);

/** The undefined symbol that @p text names, or that it consists of; or NULL. */
char *gt_dlerror_symbol(const char *text);

/** The version that the loader gives after that symbol, or NULL. */
char *gt_dlerror_symbol_version(const char *text);

/** The path of the library that @p text complains of, or NULL. */
char *gt_dlerror_plugin(const char *text);

/** Append the causes that a missing @p symbol usually has. The likeliest is an error. */
void gt_dlerror_rank_causes(const char *symbol, GPtrArray *findings);

#endif
