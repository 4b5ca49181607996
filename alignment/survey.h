/* What a run or a log shows: the sites of unaligned accesses. A survey owns all that it holds. */
#ifndef GT_SURVEY_H
#define GT_SURVEY_H
#include "alignment/instruction/instruction.h"
#include "alignment/outcome.h"
#include "common/base/finding.h"

/** A point in code. Strings are NULL and the line is 0 where they are not known. */
struct gt_place {
	char *module;
	uint64_t offset; /**< The module's own address, as addr2line takes it; else the PC. */
	char *function, *file;
	int line;
	bool inferred;	     /**< A caller that was found without unwind rules. */
	bool is_in_function; /**< The offset counts from the function, as in the kernel's reports.
			      */
};

enum gt_region {
	GT_REGION_UNKNOWN,
	GT_REGION_STACK,
	GT_REGION_HEAP, /**< Or any other anonymous memory. */
	GT_REGION_SYMBOL,
	GT_REGION_FILE,
};

/** One instruction. The address, stack and process are those of its first hit. */
struct gt_site {
	struct gt_instruction instruction; /**< The opcode is 0 if it is not known. */
	bool isa_is_guess, knows_direction;
	char *assembly; /**< The instruction as a debugger printed it, without an opcode; or NULL.
			 */
	bool is_wild_jump; /**< The PC itself is misaligned, so there is no instruction. */
	bool is_in_kernel;
	uint64_t pc, address; /**< 0 if not known. */
	uint64_t sp;

	enum gt_region region;
	bool region_is_guess;
	char *region_name; /**< Of the symbol or file. */
	uint64_t region_offset;

	GPtrArray *stack; /**< Places, starting with the site's own. */
	bool stack_is_cut;
	int64_t pid;
	char *process;

	int64_t hits;
	enum gt_outcome outcome;
	int kernel_mode; /**< The mode of /proc/cpu/alignment if a log shows it, or GT_ABSENT. */
};

struct gt_survey {
	GPtrArray *sites, *gaps;
	GPtrArray *findings; /**< One for each site, in the same order. */

	const char *method; /**< Static: "ptrace", "preload" or "log"; NULL if nothing ran. */
	int wait_status;    /**< As from waitpid(); GT_ABSENT if the process has not ended. */
	bool timed_out;
	char *output; /**< The end of what the command printed, if that was captured. */

	/** Where the program died of SIGILL. NULL if it did not, or the handler missed it. */
	struct gt_site *illegal;

	GHashTable *by_key;
};

struct gt_survey *gt_survey_new(const char *method);
void gt_survey_free(struct gt_survey *survey);
typedef struct gt_survey gt_survey;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_survey, gt_survey_free)

/** Find or add the site that @p key names. Past GT_MAX_SITES, adds a gap and returns NULL. */
struct gt_site *gt_survey_site(struct gt_survey *survey, const char *key);

/** Derive the findings, once all sites are in. */
void gt_survey_conclude(struct gt_survey *survey);

struct gt_site *gt_site_new(void);
void gt_site_free(struct gt_site *site);
void gt_site_count(struct gt_site *site, int64_t hits, enum gt_outcome outcome);
struct gt_place *gt_site_add_place(struct gt_site *site);

/** The site's own place, or NULL. */
static inline struct gt_place *gt_site_place(const struct gt_site *site)
{
	return gt_at(site->stack, 0);
}

#endif
