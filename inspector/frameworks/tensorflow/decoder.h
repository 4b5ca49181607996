/*
 * Shared by the parts of the TensorFlow decoder. There are no offset tables: objects are told by
 * their RTTI or their shape, and only the order of neighbouring members is assumed.
 * docs/how-it-reads.md lists those assumptions.
 */
#ifndef GT_TF_DECODER_H
#define GT_TF_DECODER_H
#include "common/freestanding/tensorflow/graph.h"
#include "common/process/arenas.h"
#include "inspector/decode/cxx/classes.h"
#include "inspector/frameworks/framework.h"

enum gt_tf_kind {
	GT_TF_KERNEL = GT_CLASS_FIRST_KNOWN,
	GT_TF_LOCAL_DEVICE,
	GT_TF_DEVICE,
	GT_TF_EXECUTOR,
	GT_TF_QUEUE,
	GT_TF_ACCUMULATOR,
	GT_TF_RESOURCE,
	GT_TF_SERVER_DEF,
	GT_TF_RENDEZVOUS,
	GT_TF_ITERATOR,
	GT_TF_POOL,
	GT_TF_BUFFER,
	GT_TF_CALL_FRAME,
	GT_TF_RUN_REQUEST,
	GT_TF_CALLBACK_HOLDER,
	GT_TF_KERNEL_DEF,
	GT_TF_KERNEL_FACTORY,
	GT_TF_COLLECTIVE_PARAMS,
	GT_TF_COMMUNICATOR,
	GT_TF_SERVICE_CLIENT,
	GT_TF_KINDS,
};

/** A graph being executed, and the step record made for it. */
struct gt_tf_run {
	struct gt_step *step;
	uint64_t executor;
	uint64_t callback; /**< The address of the ExecutorState's done callback. */
	uint64_t runner;   /**< The address of the ExecutorState's function that schedules nodes. */
	/** The address of the ExecutorState's first pointer to the executor. */
	uint64_t executor_field;
	uint64_t propagator;	  /**< The address of the ExecutorState's propagator; 0 in 1.x. */
	struct gt_tf_graph graph; /**< Its nodes are in the order of the step's. */
	GPtrArray *kernels;
};

/** One invocation of a kernel that has begun and not ended. */
struct gt_tf_running_kernel {
	struct gt_tf_run *run;
	unsigned node;
	/** The address of the kernel pointer in its OpKernelContext::Params. */
	uint64_t kernel_field;
	/** The address of the Params pointer in its OpKernelContext, or 0 if not found. */
	uint64_t params_field;
	uint64_t async_state; /**< 0 if it is on a stack, or the start is not known. */
	bool is_async;
	bool is_proved;			/**< An executor's frame is running it. */
	const struct gt_sample *sample; /**< The thread that works on it, if any. */
	uint64_t stack_address;
};

struct gt_tf_decoder {
	const struct gt_look *look;
	struct gt_target *target;
	const struct gt_peek *peek;
	GPtrArray *images;
	bool is_stripped;
	struct gt_classes *classes;
	struct gt_arenas *arenas;
	struct gt_tf_kernel_layout kernel_layout;

	// Addresses from the heap scan. Many are of freed objects.
	GArray *objects[GT_TF_KINDS];
	GArray *done_callbacks;
	GArray *params_tails; /**< Members near the end of an OpKernelContext::Params. */

	GPtrArray *runs;
};

#define GT_TF_FUNCTION_SIZE (4 * GT_WORD)
enum {
	GT_TF_SMALLEST_ASYNC_STATE = 400,
	GT_TF_LARGEST_ASYNC_STATE = 2048,
};

/* advice.c */
extern const struct gt_advice gt_tf_advice[];

/* decoder.c */
void gt_tf_decode(const struct gt_look *look, GPtrArray *images, enum gt_depth depth);

/* tasks.c */
bool gt_tf_parse_task(const char *task, struct gt_task_id *ret);

/* groups.c */
void gt_tf_decode_groups(const struct gt_tf_decoder *decoder);
void gt_tf_decode_barriers(const struct gt_tf_decoder *decoder);

/* classes.c */
/** The `detail` of a tensor's buffer of numbers is the size of one element. */
extern const struct gt_class_row gt_tf_classes[];
bool gt_tf_is_function(const struct gt_tf_decoder *decoder, uint64_t address);

/* heap_scan.c */
bool gt_tf_scan_heap(struct gt_tf_decoder *decoder, GError **error);
/** Before 1.14 Params hold no function, and can be found only once the runs are known. */
void gt_tf_find_params_by_runner(struct gt_tf_decoder *decoder);

/* threads.c */
void gt_tf_decode_threads(struct gt_tf_decoder *decoder);
bool gt_tf_is_lambda(const char *function);
char *gt_tf_pool_name(struct gt_tf_decoder *decoder, uint64_t pool);
/** The thread whose stack holds @p address, in a live frame or in the dead part below. */
const struct gt_sample *gt_tf_stack_owner(const struct gt_tf_decoder *decoder, uint64_t address);

/* pipelines.c */
void gt_tf_find_stages(struct gt_tf_decoder *decoder, const struct gt_sample *sample,
		       struct gt_thread *thread);
/** Lead from a device's end of a strategy's iterator to the thread that feeds it. */
void gt_tf_link_device_iterators(const struct gt_tf_decoder *decoder);

/* ranks.c */
void gt_tf_decode_rank(const struct gt_tf_decoder *decoder);

/* runs.c */
void gt_tf_find_runs(struct gt_tf_decoder *decoder);
struct gt_tf_run *gt_tf_add_run(struct gt_tf_decoder *decoder);
void gt_tf_run_free(void *data);
/** The graph of an executor as a step that belongs to no process, or NULL. */
struct gt_step *gt_tf_read_idle_graph(struct gt_tf_decoder *decoder, uint64_t executor);
/** The name of @p device, or NULL. */
char *gt_tf_name_device(struct gt_tf_decoder *decoder, uint64_t device);

/* graph.c */
/** @p read is gt_tf_graph_of_executor() or gt_tf_graph_of_kernel(). */
bool gt_tf_read_graph(struct gt_tf_decoder *decoder, struct gt_tf_run *run,
		      bool (*read)(struct gt_tf_graph *, uint64_t), uint64_t object);
/** Add the attributes and the kernel's class. */
void gt_tf_detail_node(struct gt_tf_decoder *decoder, struct gt_tf_run *run, unsigned index);
void gt_tf_detail_running_kernel(struct gt_tf_decoder *decoder,
				 const struct gt_tf_running_kernel *kernel);

/* running_kernels.c */
void gt_tf_find_running_kernels(struct gt_tf_decoder *decoder);
bool gt_tf_is_context_of(const struct gt_tf_running_kernel *kernel, uint64_t address);

/* propagator.c */
/** Return for each node whether it has delivered an output, or NULL. The caller frees the array. */
bool *gt_tf_find_delivered(const struct gt_tf_decoder *decoder, const struct gt_tf_run *run);

/* liveness.c */
void gt_tf_drop_finished_kernels(struct gt_tf_decoder *decoder, struct gt_tf_run *run);

/* callers.c */
void gt_tf_find_callers(struct gt_tf_decoder *decoder);

/* master.c */
void gt_tf_find_master_steps(struct gt_tf_decoder *decoder);

/* tensors.c: only handles and collective keys are ever read */
/** A resource that is not shared is stored as "_NUMBER_NODE"; it goes by the node's name. */
char *gt_tf_resource_name(const char *stored);
char *gt_tf_input_resource(struct gt_tf_decoder *decoder, const struct gt_tf_running_kernel *kernel,
			   uint64_t slot);
char *gt_tf_argument_resource(struct gt_tf_decoder *decoder, const struct gt_tf_run *run,
			      uint64_t index);
int64_t gt_tf_input_integer(struct gt_tf_decoder *decoder,
			    const struct gt_tf_running_kernel *kernel, uint64_t slot);

/* resources.c */
void gt_tf_decode_resources(struct gt_tf_decoder *decoder);
/** Whether @p kernel is of a kind that waits in a queue or accumulator, but none lists it. */
bool gt_tf_has_left_its_resource(const struct gt_tf_decoder *decoder,
				 const struct gt_tf_running_kernel *kernel);

/* registry.c */
void gt_tf_decode_registry(struct gt_tf_decoder *decoder);

/* cluster.c */
void gt_tf_decode_cluster(struct gt_tf_decoder *decoder);

static inline uint64_t gt_tf_word(const struct gt_tf_decoder *decoder, uint64_t address)
{
	return gt_peek_word(decoder->peek, address);
}

static inline int gt_tf_kind_of(const struct gt_tf_decoder *decoder, uint64_t object)
{
	return gt_class_of(decoder->classes, object)->kind;
}

static inline uint64_t gt_tf_address_at(const GArray *addresses, unsigned index)
{
	return g_array_index(addresses, uint64_t, index);
}

static inline struct gt_node *gt_tf_running_node(const struct gt_tf_running_kernel *kernel)
{
	return kernel->run->step->nodes->pdata[kernel->node];
}

#endif
