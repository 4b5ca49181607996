/* What the errors of the loader and the runtimes mean, when no file is at hand to look at. */
#ifndef GT_MESSAGES_H
#define GT_MESSAGES_H
#include "common/base/finding.h"

/** The cause of the most telling error in @p text, undefined symbols apart; or NULL. */
struct gt_finding *gt_explain_message(const char *text);

/** The undefined symbol that @p text names, or that it consists of; or NULL. */
char *gt_message_symbol(const char *text);

/** The path of the library that @p text complains of, or NULL. */
char *gt_message_plugin(const char *text);

/** Append the causes that a missing @p symbol usually has. The likeliest is an error. */
void gt_rank_causes(const char *symbol, GPtrArray *findings);

#endif
