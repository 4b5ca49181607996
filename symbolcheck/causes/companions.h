/* Opening a package's library as its Python code does, which may load other libraries first. */
#ifndef GT_CAUSES_COMPANIONS_H
#define GT_CAUSES_COMPANIONS_H
#include "common/installed/installation.h"
#include "common/installed/packages.h"
#include "symbolcheck/loader/process.h"

/**
 * Open and bind @p file, which is not taken over. What it lacks is loaded first and kept, if the
 * package around it names a library that supplies that. If such a library fails, its load is
 * returned instead. @p literals holds the gt_mention of libraries in the code that has run; with
 * NULL, all the code of the package counts.
 */
struct gt_load *gt_companions_open(struct gt_simulated_process *process,
				   struct gt_packages *packages, const struct gt_loaded_dso *file,
				   const GPtrArray *literals);

/**
 * Open and bind one of the libraries with which a framework starts, and keep it whether or not it
 * fails. The load belongs to @p process.
 */
struct gt_load *gt_companions_start(struct gt_simulated_process *process,
				    struct gt_packages *packages,
				    const struct gt_installation *installation,
				    const struct gt_installation_library *library, GError **error);

#endif
