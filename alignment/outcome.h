#ifndef GT_OUTCOME_H
#define GT_OUTCOME_H

/** What became of a site's faults. A site keeps the highest that it has seen. */
enum gt_outcome {
	GT_OUTCOME_LOGGED, /**< A log shows the fault, but not what followed. */
	GT_OUTCOME_EMULATED,
	GT_OUTCOME_REWRITTEN, /**< Emulated, then patched. Later hits are not counted. */
	GT_OUTCOME_HANDLED,   /**< Passed to the program's own SIGBUS handler. */
	GT_OUTCOME_SIGNALLED,
};

#endif
