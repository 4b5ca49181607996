/* Finding the frameworks in a live process or a core, and letting each of them read it. */
#ifndef GT_FRAMEWORKS_DETECT_H
#define GT_FRAMEWORKS_DETECT_H
#include "inspector/frameworks/framework.h"

/** The framework that the library at @p path belongs to, or NULL. */
const struct gt_framework *gt_framework_of_library(const char *path);
/** Whether a process with this name or command line, which may be NULL, launches jobs. */
bool gt_frameworks_know_launcher(const char *name_or_command);
/** The names of all known frameworks, as a list that ends in "or". The caller frees it. */
char *gt_frameworks_list_names(void);

/** The frameworks that are loaded in the target of @p look, in an array that ends with NULL. */
GPtrArray *gt_frameworks_detect(const struct gt_look *look);
/** Annotate the frames, and correct the waits that they contradict. */
void gt_frameworks_refine_waits(const GPtrArray *frameworks, const struct gt_look *look);
/** Classify the threads, and add what else @p depth asks for. What is not understood is a gap. */
void gt_frameworks_decode(const GPtrArray *frameworks, const struct gt_look *look,
			  enum gt_depth depth);

#endif
