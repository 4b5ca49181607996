/* A file that was built for one C library, in a process of the other. */
#ifndef GT_CAUSES_LIBC_H
#define GT_CAUSES_LIBC_H
#include "common/base/finding.h"
#include "symbolcheck/loader/process.h"

/** Returns NULL unless @p loaded is for glibc and @p process has musl, or the reverse. */
struct gt_finding *gt_loaded_dso_explain_libc(const struct gt_loaded_dso *loaded,
					      const struct gt_simulated_process *process);

#endif
