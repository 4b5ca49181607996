/* Python's frames: where each one is, and the variables and values that it holds. */
#ifndef GT_PYTHON_FRAMES_H
#define GT_PYTHON_FRAMES_H
#include "inspector/decode/python/objects.h"
#include "inspector/model/snapshot.h"

enum {
	GT_COPIED_VARIABLES = 24
};

/** The part of a frame that is copied while its thread is still. The rest is read later. */
struct gt_raw_frame {
	uint64_t address, code, globals;
	int64_t offset;
	uint64_t variables[GT_COPIED_VARIABLES];
	bool entry;
};

struct gt_raw_frame gt_raw_frame_read(const struct gt_python_heap *heap, uint64_t address);

/** Append the frames of thread state @p state to @p frames, innermost first. */
void gt_raw_frames_read(const struct gt_python_heap *heap, uint64_t state, GArray *frames);

/** A hash of the position and the variables of a frame. */
uint64_t gt_raw_frame_digest(const struct gt_python_heap *heap, const struct gt_raw_frame *raw);

/** Fill in a blank @p frame. */
void gt_raw_frame_describe(const struct gt_python_heap *heap, const struct gt_raw_frame *raw,
			   struct gt_python_frame *frame);

/** Append the frame's variables to @p items, as struct gt_python_item. */
void gt_raw_frame_variables(const struct gt_python_heap *heap, const struct gt_raw_frame *raw,
			    GArray *items);
uint64_t gt_raw_frame_variable(const struct gt_python_heap *heap, const struct gt_raw_frame *raw,
			       const char *name);

/** Read a slot of the value stack. Slots from gt_raw_frame_kept_values() on may be stale. */
uint64_t gt_raw_frame_value(const struct gt_python_heap *heap, const struct gt_raw_frame *raw,
			    uint64_t index);

/** Count the values that `with` and `try` blocks keep. A running frame records no other count. */
uint64_t gt_raw_frame_kept_values(const struct gt_python_heap *heap,
				  const struct gt_raw_frame *raw);

/** The frame of a coroutine that is suspended, or 0. */
uint64_t gt_python_coroutine_frame(const struct gt_python_heap *heap, uint64_t coroutine);

static inline const struct gt_raw_frame *gt_raw_frame_at(const GArray *frames, unsigned index)
{
	return &g_array_index(frames, struct gt_raw_frame, index);
}

#endif
