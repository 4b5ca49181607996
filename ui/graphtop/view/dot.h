#ifndef GT_VIEW_DOT_H
#define GT_VIEW_DOT_H
#include "inspector/analyze/diagnosis.h"

/** The waits that the verdict rests on, for Graphviz. The caller frees the result. */
char *gt_view_dot(const struct gt_diagnosis *diagnosis);

#endif
