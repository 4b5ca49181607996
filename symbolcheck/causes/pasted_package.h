/* A pasted missing symbol of an installed package, whose user has no link line to change. */
#ifndef GT_CAUSES_PASTED_PACKAGE_H
#define GT_CAUSES_PASTED_PACKAGE_H
#include "common/base/finding.h"

/** The package that holds the library at @p path, which may be NULL; NULL if none does. */
char *gt_pasted_package_of(const char *path);

/**
 * Append the causes if @p symbol, or the version that follows it in @p text, tells which library
 * should have had it. Returns whether it does.
 */
bool gt_pasted_package_explain_library(const char *text, const char *symbol, GPtrArray *findings);

/** Make @p findings, which are about @p symbol, fit somebody who installed @p package. */
void gt_pasted_package_adapt(const char *package, const char *symbol, GPtrArray *findings);

#endif
