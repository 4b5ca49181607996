/*
 * What a framework's names mean, in terms that hold for every framework. These facts are never
 * stored: gt_process_annotate() derives them anew, so old snapshots gain from new knowledge.
 */
#ifndef GT_MODEL_FACTS_H
#define GT_MODEL_FACTS_H
#include <stdbool.h>
#include <stdint.h>

/** What a frame says about its thread. A frame may be of several kinds. */
enum gt_frame_kind {
	// Whose code it is. A frame of neither kind is the user's.
	GT_FRAME_SYSTEM = 1 << 0,   /**< The C or C++ library, or a library of locks. */
	GT_FRAME_INTERNAL = 1 << 1, /**< A framework, or a library that frameworks build on. */

	// What the thread is there for.
	GT_FRAME_ENTRY = 1 << 2,     /**< A call that waits for the framework to finish work. */
	GT_FRAME_POOL_LOOP = 1 << 3, /**< The main loop of a pool's worker. */
	GT_FRAME_POOL_IDLE = 1 << 4, /**< Where that worker waits for work. */
	GT_FRAME_SERVER = 1 << 5,    /**< A wait until the framework's server shuts down. */
	GT_FRAME_FEEDER = 1 << 6,    /**< A loop that runs steps which block by design. */
	GT_FRAME_MONITOR = 1 << 7,   /**< A loop that keeps waking and hands the job nothing. */
	GT_FRAME_NO_PYTHON = 1 << 8, /**< A library whose threads never call back into Python. */

	// Where one piece of work ends and another begins.
	GT_FRAME_INTERPRETER = 1 << 9,	  /**< CPython evaluates Python code. */
	GT_FRAME_KERNEL = 1 << 10,	  /**< A kernel, or a stage of an input pipeline. */
	GT_FRAME_PARALLEL_WORK = 1 << 11, /**< Work that a library such as OpenMP has handed out. */

	// What the thread waits for.
	GT_FRAME_SPIN = 1 << 12,	  /**< A loop that uses a processor and only waits. */
	GT_FRAME_CONNECTING = 1 << 13,	  /**< It listens only until its peers have connected. */
	GT_FRAME_DISTRIBUTES = 1 << 14,	  /**< An entry that spreads its step over a cluster. */
	GT_FRAME_REMOTE_CLIENT = 1 << 15, /**< An entry that has a server do so. */
	GT_FRAME_CRASH = 1 << 16,
	GT_FRAME_RUNS_PYTHON_OP = 1 << 17,
	GT_FRAME_AWAITS_INPUT = 1 << 18,
	GT_FRAME_AWAITS_CLUSTER = 1 << 19,
	GT_FRAME_AWAITS_DISTRIBUTED_STEP = 1 << 20,
	GT_FRAME_AWAITS_STEP = 1 << 21,
	GT_FRAME_AWAITS_COLLECTIVE = 1 << 22,
	GT_FRAME_DEVICE = 1 << 23, /**< A GPU's driver, in which a thread that stays is waiting. */
	GT_FRAME_OPENMP = 1 << 24,

	// What a framework without graphs has in place of steps.
	GT_FRAME_CALLERS_WORK = 1 << 25, /**< A part of a call that another thread has made. */
	GT_FRAME_MODEL_CALL = 1 << 26,	 /**< A forward pass. */
	GT_FRAME_WRAPPER = 1 << 27,	 /**< A decorator, whose name tells a user nothing. */
	GT_FRAME_LAUNCHER = 1 << 28,	 /**< A loop that polls the job's processes. */

	GT_FRAME_RECONNECTS =
		1 << 29,	  /**< An entry that waits for tasks which were there before. */
	GT_FRAME_SAVES = 1 << 30, /**< Writing a checkpoint, which all tasks must do together. */
};

/** A framework's own advice on a finding, in place of the rule's neutral advice. */
struct gt_advice {
	const char *id;
	const char *text;
	/** Globs for a Python frame that tells which API is in use. Without `inside`, `function` is
	 * for a native frame. */
	const char *inside, *function;
};

/** The words in which a framework's users think. */
struct gt_vocabulary {
	const char *name;	 /**< As its makers write it. */
	const char *server_call; /**< What its users call to wait in a server. May be NULL. */
	/** The first row that fits is used. Ends with a NULL id, and may be NULL. */
	const struct gt_advice *advice;
	bool is_eager; /**< It has no steps: Python calls each op. */
};

/** The meaning of one function's name. */
struct gt_frame_facts {
	unsigned kinds;
	unsigned rank;	      /**< Of two entries or two spins, the lower rank tells more. */
	unsigned name_offset; /**< The length of the framework's namespace in the name. */
	const char
		*activity;   /**< What a thread that computes here is doing, such as "compiling". */
	const char *awaited; /**< What a spin waits for, in words. */
	const struct gt_vocabulary *vocabulary; /**< Set for an entry and for a server. */
};

/** A task's name, taken apart. */
struct gt_task_id {
	const char *job; /**< Such as "worker", interned. NULL if the name has no known form. */
	int64_t index;
	bool is_local; /**< The name stands for a process that is in no cluster. */
};

static inline bool gt_task_ids_share_job(const struct gt_task_id *a, const struct gt_task_id *b)
{
	return a->job && a->job == b->job;
}

#endif
