/* Finding the unaligned accesses of a running program. Each function returns a whole survey. */
#ifndef GT_ALIGNMENT_RUN_H
#define GT_ALIGNMENT_RUN_H
#include "alignment/survey.h"
#include "common/rootfs/emulator.h"

enum {
	GT_NEVER_REWRITE = -1
};

/** Zero is the default for each. */
struct gt_trap_options {
	bool first;	       /**< End at the first site. A command gets its signal. */
	bool override_handler; /**< Emulate even if the program has a SIGBUS handler. */
	bool trap_all;	       /**< Change /proc/cpu/alignment meanwhile. */
	bool preload;	       /**< Use the preloaded handler even where ptrace works. */
	int64_t max_hits;      /**< Rewrite a site after this many hits, or GT_NEVER_REWRITE. */
	int64_t limit_ns;

	/** Give a guest no input, keep its output in the survey, and leave our signals alone. */
	bool captures_output;
};

/**
 * Run a command of this machine: traced, or with the preloaded handler where that is not possible,
 * and under qemu-user if it is for another processor. On a host that is not ARM a native command
 * is not run, and the survey has a gap. Until it ends, SIGINT, SIGTERM and SIGHUP go to the
 * command.
 */
struct gt_survey *gt_survey_command(const char *const *words, char **environment,
				    const struct gt_trap_options *options, GError **error);

/** Trace a process until it ends, the time is up, or we get a signal to quit. */
struct gt_survey *gt_survey_process(int pid, const struct gt_trap_options *options, GError **error);

/**
 * Run a program of @p guest's root under qemu-user, with the preloaded handler. One that the root
 * lacks is taken from this machine. Modules are named by their paths in the root. @p environment
 * may be NULL for gt_guest_environment(). A static program loads no handler, which is a gap.
 */
struct gt_survey *gt_survey_guest(const struct gt_guest *guest, const char *const *words,
				  char **environment, const struct gt_trap_options *options,
				  GError **error);

#endif
