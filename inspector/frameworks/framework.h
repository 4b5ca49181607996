/*
 * All that graphtop knows of one framework. A framework turns names into facts, and the analysis
 * reads only facts. Each has a folder here, and one line in all.inc.
 */
#ifndef GT_FRAMEWORKS_FRAMEWORK_H
#define GT_FRAMEWORKS_FRAMEWORK_H
#include "common/freestanding/framework_files.h"
#include "inspector/decode/depth.h"
#include "inspector/decode/look.h"
#include "inspector/model/snapshot.h"

#define GT_GLOBS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/**
 * One row in a table of frames. A native frame fits if its function or its module matches. A row
 * with `files` is for Python frames, which must match the file and any function that is given.
 */
struct gt_frame_row {
	unsigned kinds; /**< Of enum gt_frame_kind. A table ends with 0. */
	const char *const *functions, *const *modules, *const *files;
	const char *awaited; /**< What a spin waits for, in words. */
	/** What a thread that computes here is doing, such as "compiling". */
	const char *activity;
	bool is_only_innermost;
};

/** Only `id`, `vocabulary.name`, `files` and `frames` are required. */
struct gt_framework {
	const char *id; /**< What snapshots store as a process's `runtime`. */
	struct gt_vocabulary vocabulary;

	const struct gt_framework_files *files;
	/** The name of a class, which gives away a program that has the framework linked in. */
	const char *marker_class;
	/** Globs for the names or command lines of the programs that start its jobs. */
	const char *const *launchers;

	/** Live stacks and pasted backtraces share it. Earlier entries and spins tell more. */
	const struct gt_frame_row *frames;
	const char *namespace; /**< Reports leave it out of the names of functions. */

	/** Starting it starts its thread pools, so a forked process without them has lost them. */
	bool starts_pools;

	/** Read steps, groups and resources from memory. @p images hold the framework's code. */
	void (*decode)(const struct gt_look *look, GPtrArray *images, enum gt_depth depth);
	/** Derive the facts about the steps of a process from any source. */
	void (*annotate)(struct gt_process *process);
	/** Take a task's name apart. Returns false unless the name is in the framework's form. */
	bool (*parse_task)(const char *task, struct gt_task_id *ret);
};

/** Ends with NULL. */
extern const struct gt_framework *const gt_frameworks[];
/** The frames of libraries that belong to no one framework. */
extern const struct gt_frame_row gt_library_frames[];

#endif
