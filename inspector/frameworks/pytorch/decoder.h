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

/** One backend of a process group. Each has a series of collectives of its own. */
struct gt_torch_backend {
	uint64_t address;
	char *name;	    /**< The group's. */
	GArray *ranks;	    /**< The global rank (int64_t) of each member, in the group's order. */
	int64_t issued;	    /**< GT_ABSENT if the layout was not confirmed. */
	int64_t transfers;  /**< How many sends and receives it has begun, if that is known. */
	GPtrArray *pending; /**< The oldest first. */
	uint64_t contexts;  /**< Gloo's vector of them. */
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

/* decoder.c */
void gt_torch_decode(const struct gt_look *look, GPtrArray *images, enum gt_depth depth);

/* groups.c */
/** Find the backends, the store and the process's own rank. */
void gt_torch_find_groups(struct gt_torch_decoder *decoder);
void gt_torch_backend_free(void *backend);
/** Add a record for a group. @p ranks may be empty if they are not known. */
struct gt_collective_group *gt_torch_add_group(struct gt_process *process, const char *name,
					       const char *backend, const GArray *ranks);
void gt_torch_set_rank(struct gt_process *process, int64_t rank);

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

/* waits.c, joining.c, loader.c, reducer.c */
void gt_torch_decode_waits(const struct gt_torch_decoder *decoder);
/** Returns false unless the thread is making a process group. */
bool gt_torch_decode_joining(const struct gt_torch_decoder *decoder,
			     const struct gt_python_thread *thread);
void gt_torch_decode_loader(const struct gt_torch_decoder *decoder,
			    const struct gt_python_thread *thread);
void gt_torch_decode_reducers(const struct gt_torch_decoder *decoder);

/* steps.c */
/** Add a running node to the step that @p thread waits for. The step is made at first use. */
struct gt_node *gt_torch_add_node(struct gt_process *process, const struct gt_thread *thread,
				  enum gt_action action, const char *op);
struct gt_torch_work *gt_torch_add_work(struct gt_torch_backend *backend, int64_t sequence,
					const char *op);
void gt_torch_work_free(void *work);

static inline uint64_t gt_torch_word(const struct gt_torch_decoder *decoder, uint64_t address)
{
	return gt_peek_word(decoder->peek, address);
}

static inline int gt_torch_kind_of(const struct gt_torch_decoder *decoder, uint64_t object)
{
	return gt_class_of(decoder->classes, object)->kind;
}

#endif
