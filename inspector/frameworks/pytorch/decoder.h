/*
 * Shared by the parts of the PyTorch decoder. Objects are reached from Python's own references and
 * from stacks, and told by their RTTI. Members are told by their shape and their order, so there
 * is no table of offsets. docs/pytorch.md lists what is assumed.
 */
#ifndef GT_TORCH_DECODER_H
#define GT_TORCH_DECODER_H
#include <inttypes.h>

#include "inspector/decode/cxx/classes.h"
#include "inspector/decode/python/threads.h"
#include "inspector/frameworks/exchanges.h"
#include "inspector/frameworks/framework.h"

/** What the tasks of a job are called, as in "rank 2". */
#define GT_TORCH_JOB "rank"
#define GT_TORCH_C10D_FILE "*/torch/distributed/distributed_c10d.py"

enum gt_torch_kind {
	GT_TORCH_GLOO = GT_CLASS_FIRST_KNOWN,
	GT_TORCH_NCCL,
	GT_TORCH_BACKEND_WRAPPER,
	GT_TORCH_OTHER_BACKEND,
	GT_TORCH_PROCESS_GROUP,
	GT_TORCH_OPTIONS,
	GT_TORCH_SEND_WORK,
	GT_TORCH_RECEIVE_WORK,
	GT_TORCH_WORK,
	GT_TORCH_FUTURE,
	GT_TORCH_TENSOR,
	GT_TORCH_TCP_STORE,
	GT_TORCH_FILE_STORE,
	GT_TORCH_STORE_WRAPPER,
	GT_TORCH_TRANSPORT,
	GT_TORCH_PAIR,
	GT_TORCH_BUFFER,
	GT_TORCH_REDUCER_HOLDER,
};

/** A collective that has been issued and has not finished. */
struct gt_torch_work {
	uint64_t address; /**< 0 if it is known only from the recorder. */
	int64_t sequence; /**< Its place among the collectives of its backend, from 1. */
	char *op, *shape; /**< Either may be NULL. */
	int64_t age_ns;
};

/** A send or a receive of NCCL that has been queued and has not finished. */
struct gt_torch_transfer {
	bool is_send;
	int64_t peer; /**< Its rank within the group. */
};

/** One backend of a process group. Each has a series of collectives of its own. */
struct gt_torch_backend {
	uint64_t address;
	char *name;	    /**< The group's. */
	GArray *ranks;	    /**< The global rank (int64_t) of each member, in the group's order. */
	int64_t issued;	    /**< GT_ABSENT if the layout was not confirmed. */
	int64_t transfers;  /**< How many sends and receives it has begun, if that is known. */
	GPtrArray *pending; /**< The oldest first. */
	bool is_from_recorder; /**< A recorder has a collective already while it is being launched.
				*/
	uint64_t contexts;     /**< Gloo's vector of them. */
	struct gt_collective_group *record;
};

struct gt_torch_decoder {
	const struct gt_look *look;
	const struct gt_peek *peek;
	const struct gt_python_heap *heap; /**< NULL without Python. */
	GPtrArray *images;
	struct gt_classes *classes;
	GPtrArray *backends;
	GArray *recorders; /**< The addresses of the Flight Recorders. */
	uint64_t store;
};

/* advice.c, classes.c */
extern const struct gt_advice gt_torch_advice[];
extern const struct gt_class_row gt_torch_classes[];
/** Such as "f32[16, 8]", for a c10::ScalarType, which is left out if unknown. The caller frees it.
 */
char *gt_torch_shape_text(uint64_t type, const uint64_t *sizes, uint64_t dimensions);
/** Likewise, or NULL if no tensor is at @p address. */
char *gt_torch_tensor_shape(const struct gt_torch_decoder *decoder, uint64_t address);
/** Python's name for the op of a c10d::Work, or NULL. */
const char *gt_torch_work_op(const struct gt_torch_decoder *decoder,
			     const struct gt_torch_backend *backend, uint64_t work);
struct gt_torch_work *gt_torch_add_work(struct gt_torch_backend *backend, int64_t sequence,
					const char *op);
void gt_torch_work_free(void *work);

/* decoder.c */
void gt_torch_decode(const struct gt_look *look, GPtrArray *images, enum gt_depth depth);

/* groups.c */
/** Find the backends, the store and the process's own rank. */
void gt_torch_find_groups(struct gt_torch_decoder *decoder);
void gt_torch_backend_free(void *data);

/* gloo.c */
/** The number of members, or 0 if the backend has not connected or its layout is unknown. */
int64_t gt_torch_gloo_size(const struct gt_torch_decoder *decoder, uint64_t backend);
void gt_torch_read_gloo(const struct gt_torch_decoder *decoder, struct gt_torch_backend *backend);
/** The rank within the group that a pending send or receive of @p buffer is with, or GT_ABSENT. */
int64_t gt_torch_gloo_peer(const struct gt_torch_decoder *decoder,
			   const struct gt_torch_backend *backend, uint64_t buffer);

/* nccl.c */
void gt_torch_read_nccl(const struct gt_torch_decoder *decoder, struct gt_torch_backend *backend);

/* recorder.c */
/** Take the counts from a Flight Recorder if none are known, and else only the ages. */
void gt_torch_read_recorders(const struct gt_torch_decoder *decoder,
			     struct gt_torch_backend *backend);

/** The oldest unfinished transfer, or the oldest batch of them (struct gt_torch_transfer). */
GArray *gt_torch_recorded_transfers(const struct gt_torch_decoder *decoder,
				    const struct gt_torch_backend *backend);

/* globals.c */
/** Find the recorders, and return how many backward passes have begun, or GT_ABSENT. */
int64_t gt_torch_read_globals(struct gt_torch_decoder *decoder);

/* store.c */
/** Look for the store among the members of @p object, unless it is known. */
void gt_torch_find_store(struct gt_torch_decoder *decoder, uint64_t object);
void gt_torch_decode_store(const struct gt_torch_decoder *decoder);

/* launch.c */
extern const char *const gt_torch_launchers[];
/** Take the rank of a process that has not joined yet from what torchrun has told it. */
void gt_torch_decode_launch(const struct gt_torch_decoder *decoder);

/* collectives.c */
struct gt_torch_waiter {
	const struct gt_sample *sample;
	const struct gt_python_thread *python; /**< NULL if it runs no Python. */
	struct gt_thread *thread;
};

/** Add the oldest @p count of the pending works to the step that @p waiter awaits. */
void gt_torch_add_collectives(const struct gt_torch_decoder *decoder,
			      const struct gt_torch_waiter *waiter,
			      const struct gt_torch_backend *backend, unsigned count);
/** Returns false if no collective is pending in NCCL, or with @p on_device false, in Gloo. */
bool gt_torch_add_all_pending(const struct gt_torch_decoder *decoder,
			      const struct gt_torch_waiter *waiter, bool on_device);
void gt_torch_report_unread_counts(const struct gt_torch_decoder *decoder, bool on_device);

/* device_waits.c. Each returns false if the thread is in no such wait. */
bool gt_torch_decode_device_wait(const struct gt_torch_decoder *decoder,
				 const struct gt_torch_waiter *waiter);
bool gt_torch_decode_connecting(const struct gt_torch_decoder *decoder,
				const struct gt_torch_waiter *waiter);

/* waits.c, joining.c, loader.c, reducer.c */
void gt_torch_decode_waits(const struct gt_torch_decoder *decoder);
/** The value of a variable of @p frame, which may be NULL, or GT_ABSENT if it is no number. */
int64_t gt_torch_number_in(const struct gt_torch_decoder *decoder, const struct gt_raw_frame *frame,
			   const char *name);
/** Returns false unless the thread is making a process group. */
bool gt_torch_decode_joining(const struct gt_torch_decoder *decoder,
			     const struct gt_python_thread *thread);
void gt_torch_decode_loader(const struct gt_torch_decoder *decoder,
			    const struct gt_python_thread *thread);
void gt_torch_decode_reducers(const struct gt_torch_decoder *decoder);

static inline uint64_t gt_torch_word(const struct gt_torch_decoder *decoder, uint64_t address)
{
	return gt_peek_word(decoder->peek, address);
}

static inline int gt_torch_kind_of(const struct gt_torch_decoder *decoder, uint64_t object)
{
	return gt_class_of(decoder->classes, object)->kind;
}

#endif
