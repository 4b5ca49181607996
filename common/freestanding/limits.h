/* Bounds on everything that is read from a target or a file. docs/limits.md lists them. */
#ifndef GT_LIMITS_H
#define GT_LIMITS_H

enum {
	GT_MAX_STACK_BYTES = 8 << 20,
	GT_MAX_FRAMES = 4096, /**< Per thread, native and Python each. */
	GT_MAX_THREADS = 65536,
	GT_MAX_PROCESSES = 2048, /**< Found by following one job on one host. */
	GT_MAX_HOSTS = 1 << 14,	 /**< In one collection. */
	GT_MAX_GRAPH_NODES = 1 << 21,
	GT_MAX_MAP_ENTRIES = 1 << 16, /**< Attributes of a node, tasks of a job. */
	GT_MAX_HEAP_HITS = 1 << 20,   /**< Per kind of object looked for. */
	GT_MAX_NAME_BYTES = 1024,
	GT_MAX_LINE_BYTES = 16 << 20,	 /**< One record of a snapshot. */
	GT_MAX_RECORDS = 1 << 24,	 /**< Per snapshot file. */
	GT_MAX_ANSWER_BYTES = 256 << 20, /**< What an instrumented runtime tells at once. */
	GT_MAX_TEXT_BYTES = 64 << 20,	 /**< Settings, a profile or a baseline. */
	GT_MAX_LOG_BYTES = 256 << 20,
	GT_MAX_EXPANDED_GIB = 2, /**< Of a compressed snapshot. */
	GT_MAX_CORE_GIB = 512,	 /**< Of a compressed core, expanded. */
	GT_MAX_IMAGE_GIB = 64,	 /**< Of an image or wheel, unpacked. */
	GT_MAX_IMAGE_ENTRIES = 1 << 22,
};

/** No supported processor has smaller pages. */
enum {
	GT_SMALLEST_PAGE = 4096
};

#endif
