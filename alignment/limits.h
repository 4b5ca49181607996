/* Bounds on what aligntrap keeps and reads. docs/limits.md lists them. */
#ifndef GT_ALIGNMENT_LIMITS_H
#define GT_ALIGNMENT_LIMITS_H

enum {
	GT_MAX_SITES = 4096,
	GT_MAX_SITE_FRAMES = 64,
	GT_MAX_SPOOLED_SITES = 1 << 16, /**< A site counts once for each process that finds it. */
	GT_MAX_SPOOLED_STACK_BYTES = 256 << 10,
};

#endif
