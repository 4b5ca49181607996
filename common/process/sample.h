/* One thread at one moment: its registers, a copy of its stack, and its frames. */
#ifndef GT_SAMPLE_H
#define GT_SAMPLE_H
#include "common/process/arch.h"
#include "common/process/procfs.h"

struct gt_sample_frame {
	uint64_t pc; /**< Inside the call instruction, for every frame but the innermost. */
	uint64_t sp;
	bool inferred; /**< Found by searching the stack, past code that has no unwind rules. */
	const char *function; /**< Short and demangled, or NULL. See gt_names_resolve(). */
};

struct gt_sample {
	int tid;
	int local_tid; /**< In the target's own PID namespace. */
	struct gt_proc_stat stat;
	int64_t switches;
	int64_t blocked_ns;
	struct gt_syscall syscall;
	struct gt_registers registers;
	uint64_t stack_start; /**< The address of stack[0]. */
	uint8_t *stack;
	size_t stack_bytes, word_bytes;
	/** What lay just below the stack of a stopped thread. An epilogue's rules still point
	 * there. */
	uint8_t red_zone[128];
	bool has_red_zone;
	GArray *frames;		 /**< Innermost first. */
	bool complete;		 /**< The frames reach the thread's start. */
	bool stop_was_forbidden; /**< Its stack needed a stop, which was not allowed. */
	int64_t stopped_ns; /**< How long we held it. Blocked threads are rarely stopped at all. */
	GError *error;	    /**< Why there are no registers, or only some. */
};

/** Copy from the sample's stack pointer up to a guard page or the mapping's end. */
void gt_sample_copy_stack(struct gt_sample *sample, const struct gt_target *target);

/** Where the thread's frames end. Above lie its thread-local data or the environment. */
uint64_t gt_sample_frames_end(const struct gt_sample *sample);

/** The copied word at @p address. False if that is not on the copied stack. */
bool gt_sample_word(const struct gt_sample *sample, uint64_t address, uint64_t *ret);

/** The index of the innermost frame whose function matches a glob, or GT_ABSENT. */
int gt_sample_find(const struct gt_sample *sample, const char *const *patterns);
#define GT_SAMPLE_FIND(sample, ...)                                                                \
	gt_sample_find((sample), (const char *const[]){ __VA_ARGS__, NULL })

static inline struct gt_sample_frame *gt_sample_frame(const struct gt_sample *sample, int index)
{
	return &g_array_index(sample->frames, struct gt_sample_frame, index);
}

bool gt_sample_red_zone_word(const struct gt_sample *sample, uint64_t address, uint64_t *ret);

#endif
