/*
 * What differs between builds of glibc's loader, and between processors. Distributions patch and
 * backport freely, so it is read from the loader's own file and not from its version.
 */
#ifndef GT_LOADER_INTERPRETER_H
#define GT_LOADER_INTERPRETER_H
#include "symbolcheck/loader/system.h"

struct gt_interpreter {
	char *musl_path;    /**< The loader's own path if it is musl's; else NULL. */
	char *default_path; /**< The directories that it searches last, with colons between. */
	char **lib_names;   /**< The value of $LIB; each usual one if the loader is not at hand. */
	const char *platform; /**< The value of $PLATFORM. */
	GPtrArray *tuned; /**< Subdirectories that it tries before each directory, best first. */
	GPtrArray *undecided;  /**< Those that it tries on some processors, if ours is not known. */
	bool checks_x86_level; /**< It refuses a library whose note asks for a newer processor. */
	bool has_greedy_tls;   /**< TLS descriptors may take all of the spare static TLS. */
	int x86_level;	       /**< Of the processor, from 1 to 4; 0 if it is not known. */
};

/**
 * @p path is the program's PT_INTERP, or NULL for the usual one of @p machine. The result belongs
 * to @p system.
 */
const struct gt_interpreter *gt_interpreter_of(struct gt_system *system,
					       const struct gt_machine *machine, const char *path);

#endif
