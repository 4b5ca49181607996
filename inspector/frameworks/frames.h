/* Looking frames up in the tables of the frameworks and of the common libraries. */
#ifndef GT_FRAMEWORKS_FRAMES_H
#define GT_FRAMEWORKS_FRAMES_H
#include "inspector/frameworks/framework.h"

/* Each of these consults the tables of @p frameworks, which ends with NULL. */
/** The facts about a native function, which may be NULL, when its module is not known. */
struct gt_frame_facts gt_function_facts(const char *function,
					const struct gt_framework *const *frameworks);
void gt_stack_annotate(struct gt_stack *stack, const struct gt_framework *const *frameworks);

/** Annotate the stacks that are not yet. A frame that many of them have is looked up once. */
void gt_stacks_annotate(const GPtrArray *stacks, const struct gt_framework *const *frameworks);
void gt_thread_annotate_python(struct gt_thread *thread,
			       const struct gt_framework *const *frameworks);

#endif
