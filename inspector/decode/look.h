#ifndef GT_LOOK_H
#define GT_LOOK_H
#include "common/process/proc_index.h"
#include "common/process/sample.h"
#include "inspector/model/snapshot.h"

/** The sockets in the target's network namespace. They are read when first needed. */
struct gt_socket_tables {
	GArray *tcp, *listeners;
	int diag;
	GHashTable *traffic;
};

void gt_socket_tables_clear(struct gt_socket_tables *tables);

/** What decoders work on: raw samples of a target, and the record that they fill in. */
struct gt_look {
	struct gt_target *target;
	GPtrArray *samples;
	struct gt_process *process;
	GHashTable *thread_of_sample;
	struct gt_proc_index *index; /**< NULL for a core. */
	struct gt_socket_tables *sockets;
	struct gt_python *python; /**< NULL if the target has no Python that can be read. */
};

static inline struct gt_thread *gt_look_thread(const struct gt_look *look,
					       const struct gt_sample *sample)
{
	return g_hash_table_lookup(look->thread_of_sample, sample);
}

/** The sockets of a live target. */
struct gt_socket_tables *gt_look_sockets(const struct gt_look *look);

/** How many bytes @p address lies below the first frame of the thread of @p sample. */
static inline int64_t gt_stack_depth(const struct gt_sample *sample, uint64_t address)
{
	return (int64_t)(gt_sample_frames_end(sample) - address);
}

/** Where the frame at @p index ends on the stack. It starts at its stack pointer. */
static inline uint64_t gt_frame_end(const struct gt_sample *sample, int index)
{
	uint64_t end = gt_sample_frames_end(sample);
	return index + 1 < (int)sample->frames->len
		       ? MIN(gt_sample_frame(sample, index + 1)->sp, end)
		       : end;
}

/** Make a thread record for each sample, with its native stack. */
void gt_look_add_threads(struct gt_look *look);

/** List the modules that decoding has used, with a gap for each whose file was not found. */
void gt_look_add_modules(const struct gt_look *look);

#endif
