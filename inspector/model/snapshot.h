/*
 * The one data model: what was seen of some processes. Sources fill it; findings are derived from
 * it. Numbers are GT_ABSENT, addresses 0 and strings NULL where unknown. A record owns its
 * strings and lists. Processes read from files share equal stacks, modules and members, so those
 * must not be changed. docs/snapshot-format.md describes every field.
 */
#ifndef GT_SNAPSHOT_H
#define GT_SNAPSHOT_H
#include "common/base/finding.h"
#include "inspector/model/step.h"
#include "inspector/model/thread.h"

struct gt_module {
	char *path;
	char *build_id;
	uint64_t start, end;
};

enum gt_presence {
	GT_PRESENCE_UNKNOWN, /**< Its address is on another host. */
	GT_PRESENCE_LISTENING,
	GT_PRESENCE_ABSENT, /**< Its address is on this host and nothing listens there. */
};

/** Another task of the cluster, or a server that a client is connected to. */
struct gt_member {
	char *task;
	struct gt_task_id task_id;
	char *address;
	enum gt_presence presence;
	int64_t pid;
	bool connected;
};

/** `count` tasks of one job, from index `first` on and `stride` apart. */
struct gt_task_range {
	char *job;
	int64_t first, count, stride;
};

/** The key of the group of all tasks, which a barrier of the cluster spans. */
#define GT_WHOLE_CLUSTER UINT32_MAX

/** The tasks that take part in a series of collectives. */
struct gt_collective_group {
	int64_t key; /**< What the `group` of a node refers to. */
	int64_t size;
	GPtrArray *members; /**< Task ranges. A task with several devices may be in several. */
	char *name, *backend;
	int64_t issued; /**< How many of its collectives this process has begun. */
};

/** A parameter of a model that is replicated over the ranks. */
struct gt_parameter {
	char *name, *shape;
	int64_t bucket; /**< The parameters of one bucket are reduced together. */
};

enum gt_process_state {
	GT_PROCESS_RUNNING,
	GT_PROCESS_STOPPED,
	GT_PROCESS_TRACED, /**< Held by a debugger. */
	GT_PROCESS_EXITED,
	GT_PROCESS_UNREADABLE,
};

/** The pid of a process that is known only from a backtrace which does not tell it. */
#define GT_NO_PID 0

struct gt_process {
	char *host;
	char *boot_id;
	char *pid_namespace;
	int64_t pid;
	int64_t start_ticks;
	int64_t parent;
	char *command;
	char *architecture;
	char *source; /**< Words: "attach", "socket", "core", "exit", "backtrace". */
	char *runtime;
	char *python;
	char *task;
	enum gt_process_state state;
	bool forked;
	bool outside_job;   /**< It was read only because the job waits for it. */
	bool unknown_words; /**< A newer graphtop saved an enum word that this one does not know. */
	bool incomplete;    /**< A gap hides something that a verdict depends on. */
	int64_t watched_ns;
	int64_t stopped_ns; /**< The longest time for which we stopped any thread. */

	int64_t progress; /**< Calls and served steps that have succeeded so far. */
	char *no_socket;  /**< Why its runtime, though instrumented, serves no socket. */
	int64_t clock_ns; /**< The time on its host's clock to which the reported ages refer. */
	/** Some stacks are missing because running threads were not to be stopped. */
	bool spared;
	/** A debugger has just woken all its threads, so their times blocked are no ages. Not
	 * stored. */
	bool was_interrupted;
	bool aborted;	    /**< It has exited, and its job's command failed. */
	char *fatal_signal; /**< What it died of, if a backtrace or the kernel tells. */

	// Ranks do not list each other's addresses. They are one cluster because they meet at a
	// store.
	char *cluster;	    /**< The names of that store, separated by spaces. */
	bool knows_clients; /**< The store is on this host, so the next two list all who use it. */
	GArray *clients;    /**< Pids (int64_t). */
	char *client_hosts; /**< IP addresses, separated by spaces. */
	int64_t finished_work; /**< Backward passes, collectives and transfers so far. */
	int64_t loader_worker; /**< Its number among the workers of a data loader. */
	GPtrArray
		*without_gradient; /**< The parameters that the last backward pass did not reach. */

	GPtrArray *modules, *stacks, *threads, *steps, *resources, *members, *gaps;
	GPtrArray *graphs, *failed_steps; /**< Both hold struct gt_step. */
	GPtrArray *failures, *history, *kernels, *collective_groups;

	// Facts, which are not stored.
	struct gt_task_id task_id;
	const struct gt_vocabulary *vocabulary; /**< The vocabulary of its runtime, or NULL. */
	bool lost_threads; /**< It was forked, and lacks the runtime's thread pools. */

	/** The snapshot covers several hosts, so reports name the host with the pid. */
	bool among_hosts;

	struct gt_thread_index *thread_index; /**< Private to thread_index.c. */
};

/** A host whose processes were all examined, or one that could not be read. */
struct gt_host {
	char *name;
	char *addresses; /**< Separated by spaces. */
	GArray *ports;	 /**< The TCP ports (int64_t) on which anything listens. */
	char *error, *remedy;
};

struct gt_snapshot {
	GPtrArray *hosts, *processes;
	bool had_secrets; /**< The reader has masked secrets. */
	/** The stacks, modules and members read so far, keyed by their line. */
	GHashTable *shared;
};

struct gt_snapshot *gt_snapshot_new(void);
void gt_snapshot_free(struct gt_snapshot *snapshot);
typedef struct gt_snapshot gt_snapshot;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_snapshot, gt_snapshot_free)

/** Move the hosts and processes of @p from into @p to, replacing those that it already has. */
void gt_snapshot_move(struct gt_snapshot *to, struct gt_snapshot *from);

/* Each of these appends a blank record to its parent and returns it. */
struct gt_process *gt_snapshot_add_process(struct gt_snapshot *snapshot);
struct gt_host *gt_snapshot_add_host(struct gt_snapshot *snapshot);
struct gt_module *gt_process_add_module(struct gt_process *process);
struct gt_stack *gt_process_add_stack(struct gt_process *process);
struct gt_thread *gt_process_add_thread(struct gt_process *process);
struct gt_step *gt_process_add_step(struct gt_process *process);
struct gt_resource *gt_process_add_resource(struct gt_process *process);
struct gt_member *gt_process_add_member(struct gt_process *process);
struct gt_collective_group *gt_process_add_collective_group(struct gt_process *process);
struct gt_parameter *gt_process_add_parameter(struct gt_process *process);
struct gt_kernel *gt_process_add_kernel(struct gt_process *process);
struct gt_attribute *gt_kernel_add_attribute(struct gt_kernel *kernel);
struct gt_frame *gt_stack_add_frame(struct gt_stack *stack);
struct gt_python_frame *gt_thread_add_python_frame(struct gt_thread *thread);
struct gt_python_frame *gt_thread_add_coroutine(struct gt_thread *thread);
struct gt_stage *gt_thread_add_stage(struct gt_thread *thread);
struct gt_node *gt_step_add_node(struct gt_step *step);
struct gt_attribute *gt_node_add_attribute(struct gt_node *node);

/** Record a gap that rules out a verdict of busy, healthy or idle. */
void gt_process_add_decisive_gap(struct gt_process *process, const char *what, const char *why,
				 const char *remedy);

bool gt_snapshot_is_incomplete(const struct gt_snapshot *snapshot);

/** The gaps of all hosts and processes, each once. The caller owns the array and its elements. */
GPtrArray *gt_snapshot_gaps(const struct gt_snapshot *snapshot);

bool gt_process_has_source(const struct gt_process *process, const char *source);

/** Whether @p process has a runtime whose work comes in steps. */
static inline bool gt_process_runs_graphs(const struct gt_process *process)
{
	return process->runtime && !(process->vocabulary && process->vocabulary->is_eager);
}

/** The first step that @p thread waits for, or NULL. */
const struct gt_step *gt_process_step_of(const struct gt_process *process,
					 const struct gt_thread *thread);

/** Whether a frame of one of these @p kinds lies between the thread's wait and any Python code. */
bool gt_thread_is_blocked_in(const struct gt_process *process, const struct gt_thread *thread,
			     unsigned kinds);

/** Returns the first thread with @p tid, or NULL. It takes constant time. */
struct gt_thread *gt_process_thread(const struct gt_process *process, int64_t tid);

/** Call this after changing the id of a thread that the process already had. */
void gt_process_forget_thread_index(struct gt_process *process);
struct gt_resource *gt_process_resource(const struct gt_process *process, const char *name);
struct gt_collective_group *gt_process_collective_group(const struct gt_process *process,
							int64_t key);
/** The number of workers in one pool of @p process, or in all its pools if @p pool is 0. */
unsigned gt_process_pool_size(const struct gt_process *process, uint64_t pool);

void gt_collective_group_add(struct gt_collective_group *group, const struct gt_task_id *task);
bool gt_collective_group_has(const struct gt_collective_group *group,
			     const struct gt_task_id *task);

const char *gt_node_attribute(const struct gt_node *node, const char *name);

/** The process with @p pid on the same host as @p neighbour, or on any host if that is NULL. */
struct gt_process *gt_snapshot_process(const struct gt_snapshot *snapshot,
				       const struct gt_process *neighbour, int64_t pid);

/** The process with @p pid in a look at this host, unless another has taken over that pid. */
struct gt_process *gt_snapshot_same_process(const struct gt_snapshot *snapshot, int64_t pid,
					    int64_t start_ticks);

const char *gt_resource_kind_name(enum gt_resource_kind kind);
const char *gt_wait_kind_name(enum gt_wait_kind kind);
const char *gt_object_kind_name(enum gt_object_kind kind);

static inline int64_t gt_number_at(const GArray *numbers, unsigned index)
{
	return index < numbers->len ? g_array_index(numbers, int64_t, index) : GT_ABSENT;
}

static inline bool gt_numbers_have(const GArray *numbers, int64_t number)
{
	for (unsigned i = 0; i < numbers->len; i++)
		if (gt_number_at(numbers, i) == number)
			return true;
	return false;
}

static inline void gt_number_add(GArray *numbers, int64_t number)
{
	g_array_append_val(numbers, number);
}

#endif
