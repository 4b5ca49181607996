/* A site in words: what happened, its likely cause and the remedy. */
#ifndef GT_CAUSES_H
#define GT_CAUSES_H
#include "alignment/survey.h"

/** A logged access that the kernel may have fixed is a warning. Any other is an error. */
enum gt_severity gt_site_severity(const struct gt_site *site);

struct gt_finding *gt_site_finding(const struct gt_site *site);

/** Text such as "store16 (odroid.c:9)" or "libm.so.6+0x1a2c". The caller frees it. */
char *gt_place_text(const struct gt_place *place);

#endif
