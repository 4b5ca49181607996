#ifndef GT_FUZZ_REPORTS_H
#define GT_FUZZ_REPORTS_H

#include "inspector/model/snapshot.h"

/** Diagnose @p snapshot, show it in each form, and see that it can be saved and read again. */
void make_reports(const struct gt_snapshot *snapshot);

#endif
