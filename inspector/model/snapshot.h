/*
 * The one data model: what was seen of some processes. Sources fill it; findings are derived from
 * it. Numbers are GT_ABSENT, addresses 0 and strings NULL where unknown. A record owns its
 * strings and lists. Processes read from files share equal stacks, modules and members, so those
 * must not be changed. docs/snapshot-format.md describes every field.
 */
#ifndef GT_SNAPSHOT_H
#define GT_SNAPSHOT_H
#include "common/base/finding.h"
#include "common/freestanding/dataflow.h"

struct gt_module {
	char *path;
	char *build_id;
	uint64_t start, end;
};

struct gt_frame {
	char *function;
	char *module; /**< A file name. */
	uint64_t offset;
	bool inferred; /**< Found by searching the stack; frames may be missing before it. */
};

/** Native frames, innermost first, shared by all threads that have the same ones. */
struct gt_stack {
	GPtrArray *frames;
	bool cut;
};

struct gt_python_frame {
	char *function;
	char *file;
	int64_t line;
	bool entry;	 /**< The outermost of those that one native evaluation frame runs. */
	uint64_t digest; /**< Of its position and variables, to compare two looks. Not stored. */
};

/** A stage of an input pipeline that a thread is inside. */
struct gt_stage {
	uint64_t address;
	char *name;
};

enum gt_thread_role {
	GT_ROLE_APPLICATION,
	GT_ROLE_FEEDER, /**< Started by the framework to run steps that block by design. */
	GT_ROLE_POOL,	/**< A worker of one of the runtime's thread pools. */
	GT_ROLE_HELPER, /**< Any other thread of the runtime or of a library. */
};

enum gt_wait_kind {
	GT_WAIT_UNKNOWN,
	GT_WAIT_NONE, /**< Running. */
	GT_WAIT_SLEEP,
	GT_WAIT_CONDITION, /**< A futex with no known owner. */
	GT_WAIT_MUTEX,
	GT_WAIT_PYTHON_LOCK,
	GT_WAIT_GIL,
	GT_WAIT_JOIN,
	GT_WAIT_CHILD,
	GT_WAIT_PIPE_READ,
	GT_WAIT_PIPE_WRITE,
	GT_WAIT_SOCKET,
	GT_WAIT_NETWORK, /**< A socket connected to another host. */
	GT_WAIT_FILE,
	GT_WAIT_EVENTS,
	GT_WAIT_WORK,	  /**< A pool worker with nothing to do. */
	GT_WAIT_SERVER,	  /**< Parked until the runtime's server shuts down. */
	GT_WAIT_LISTEN,	  /**< For a client to connect. */
	GT_WAIT_TERMINAL, /**< For someone to type. */
	GT_WAIT_SPIN,	  /**< Running, but in a loop that only waits. */
	GT_WAIT_FILE_LOCK,
	GT_WAIT_SEMAPHORE, /**< One that several processes share. */
};

/** The Python object that a thread waits for. */
enum gt_object_kind {
	GT_OBJECT_NONE,
	GT_OBJECT_LOCK,
	GT_OBJECT_CONDITION,
	GT_OBJECT_EVENT,
	GT_OBJECT_UNSHARED_EVENT, /**< Nothing else refers to it, so it only parks the thread. */
	GT_OBJECT_SEMAPHORE,
	GT_OBJECT_BARRIER,
	GT_OBJECT_EMPTY_QUEUE,
	GT_OBJECT_FULL_QUEUE,
	GT_OBJECT_QUEUE_TASKS,
	GT_OBJECT_FUTURE,
	GT_OBJECT_POOL_RESULT,
	GT_OBJECT_PROCESS,
	GT_OBJECT_EVENT_LOOP,
	GT_OBJECT_REQUEST, /**< A server's next request, or a notebook's next cell. */
	GT_OBJECT_SIGNAL,  /**< An event or loop that a signal's handler is there to end. */
};

struct gt_thread {
	int64_t tid;
	char *name;
	char *python_name;
	char *state; /**< The kernel's letter. */
	char *syscall;
	enum gt_thread_role role;
	bool daemon;
	bool holds_gil;
	bool was_stopped;  /**< By the look that saw it. This is not stored. */
	int64_t stack;	   /**< Index into the process's stacks. */
	GPtrArray *python; /**< Innermost first. */

	enum gt_wait_kind wait;
	char *wait_name;
	int64_t owner;	  /**< The thread that it waits for. */
	bool owner_gone;  /**< The lock's recorded owner no longer exists. */
	GArray *peers;	  /**< The pids (int64_t) that could end the wait. */
	bool peers_known; /**< Only they could end its wait on a socket or on several descriptors.
			   */
	char *mount;	  /**< The remote mount that holds the file that it waits for. */
	int64_t blocked_ns;
	int64_t timeout_ns; /**< The whole length of a timed wait. */
	bool polls;	    /**< It has more to do when it wakes, as in a loop or a timer. */

	enum gt_object_kind object;
	char *object_name;	 /**< A variable or attribute that refers to it. */
	GArray *users;		 /**< The other threads (int64_t) that refer to it. */
	bool only_users;	 /**< No other thread could end the wait. */
	int64_t semaphore;	 /**< The inode of the shared semaphore that it waits for. */
	GArray *held_semaphores; /**< Likewise those that it holds as locks. */
	GPtrArray *coroutines;	 /**< The Python frames at which its event loop's tasks wait. */

	// These are not stored.
	bool object_is_inferred; /**< From its frames, when an older snapshot was read. */
	bool reads_input;	 /**< The descriptor that it waits on is its standard input. */
	uint64_t wait_digest;	 /**< Of its system call and its place on the stack. */
	uint64_t socket;	 /**< The inode of the TCP socket that it waits on. */
	uint64_t socket_bytes;	 /**< What that has carried so far. */

	char *entry;	     /**< The runtime function through which it waits for a step. */
	int64_t entry_depth; /**< Depths count bytes from the thread's first frame. */
	uint64_t step;	     /**< The id of a distributed step that it waits for. */
	char *pool;
	uint64_t pool_id;
	GPtrArray *stages; /**< Outermost first. */

	int64_t calls;	 /**< Finished so far, as an instrumented runtime counts them. */
	int64_t call_ns; /**< The age of the present one. */

	int64_t cpu_ns;	     /**< During the watch. */
	int64_t wakeups;     /**< During the watch. */
	int64_t moved_bytes; /**< During the watch, in the direction of its wait. */
	bool woke_in_vain;   /**< It was woken, but by a signal or a tracer, and waits as before. */
	bool finished_wait;  /**< It got what it waited for during the watch. */
	bool finished_call;  /**< A call into the runtime began or ended during the watch. */
};

struct gt_attribute {
	char *name;
	char *value;
};

enum gt_node_state {
	GT_NODE_UNKNOWN,
	GT_NODE_DONE, /**< Ran. Memory alone does not tell this from DEAD. */
	GT_NODE_RUNNING,
	GT_NODE_WAITING, /**< Has not begun. */
	GT_NODE_DEAD,	 /**< On an untaken branch. */
	GT_NODE_FAILED,
};

struct gt_node {
	char *name;
	char *op;
	GArray *inputs; /**< Node indices (int64_t): data inputs in order, then control inputs. */
	enum gt_node_state state;
	enum gt_action action;
	char *resource;
	char *channel; /**< What pairs a send with its receive within a step. */
	char *peer;    /**< The task at the other end of the channel. */
	char *loop;

	// Known for running nodes only, unless details were asked for.
	char *kernel;
	char *key; /**< The rendezvous key. */
	GPtrArray *attributes;
	int64_t tid;
	int64_t depth;
	int64_t needs; /**< Elements still wanted from, or waiting to enter, the resource. */
	int64_t group, group_size, instance;

	// Known from an instrumented runtime only.
	GArray *ports; /**< Which output each input comes from; -1 for a control input. */
	bool silent;   /**< The runtime does not report running it. */
	bool fetched;  /**< A send whose input is a result for the caller. */
	int64_t age_ns, usual_ns;
	int64_t runs;	 /**< Within this step, if more than one. */
	int64_t branch;	 /**< The output of a switch or receive that got a value. */
	bool valueless;	 /**< None did. */
	bool ran_before; /**< In a failed step: these tell of the graph's last good one. */
	int64_t branch_before;
	bool valueless_before;
};

/** One graph being executed: a partition of a step, a function body, or a lone eager op. */
struct gt_step {
	uint64_t id; /**< Equal in all partitions of a step. 0 if the runtime gave it none. */
	uint64_t address;
	char *device;
	int64_t outstanding; /**< Nodes that are running or ready to. */
	int64_t caller;	     /**< The thread that waits for it. */
	int64_t caller_depth;
	int64_t parent_step, parent_node; /**< Indices of the node that called it. */
	uint64_t stage;			  /**< The pipeline stage that started it. */
	char *pool;			  /**< Where its nodes are sent to run. */
	uint64_t pool_id;
	bool uncertain; /**< Some running nodes may in fact have finished. */
	bool moved;	/**< It began, or changed nodes, during the watch. */
	GPtrArray *nodes;

	// Known from an instrumented runtime only.
	int64_t graph; /**< A number that its other runs share. */
	char *label;
	int64_t ordinal; /**< Which run of the graph it is, from 1. */
	int64_t good_runs;
	uint64_t last_good_id;
	int64_t age_ns, usual_ns, longest_ns;
	int64_t progress; /**< How often a node has finished. */
};

/** The value of a constraint that could not be read. */
#define GT_ANY_VALUE "?"

/** One that is registered, whether or not any node runs it. */
struct gt_kernel {
	char *op;
	char *name;
	char *device; /**< A type, such as CPU. */
	char *label;
	GPtrArray *attributes; /**< What it requires of a node's: values with | between them. */
	int64_t priority;      /**< Known from a dumped registry only, which has no names. */
};

enum gt_failure_kind {
	GT_FAILURE_OTHER,
	GT_FAILURE_VALUE_MISSING,
	GT_FAILURE_NO_KERNEL,
};

/** An error, and its repetitions. Of a call if it has an entry, of a step if it has one. */
struct gt_failure {
	enum gt_failure_kind kind;
	char *message;
	char *node;
	char *entry;
	uint64_t step; /**< The address of the first step that failed so, among `failed_steps`. */
	int64_t count;
	int64_t first_ns, last_ns; /**< Ages. */
	uint64_t first_origin,
		last_origin; /**< Equal in a call and in all steps that ran for it. */
	bool calls_since;    /**< The thread that it befell has had a call succeed since. */
	bool recovered;	     /**< So has the step's graph. */
};

/** One of the most recent steps to have ended. */
struct gt_history {
	uint64_t id;
	int64_t graph;
	int64_t lasted_ns, age_ns;
	bool failed;
};

struct gt_resource {
	enum gt_resource_kind kind;
	char *name;
	int64_t holds, capacity;
	char *giver, *taker; /**< Nodes that use it in some graph, running or not. */
	int64_t changes;     /**< Of its level, so far. */
	bool moved;
};

enum gt_presence {
	GT_PRESENCE_UNKNOWN, /**< On another host. */
	GT_PRESENCE_LISTENING,
	GT_PRESENCE_ABSENT, /**< Its address is on this host and nothing listens there. */
};

/** Another task of the cluster, or a server that a client is connected to. */
struct gt_member {
	char *task;
	char *address;
	enum gt_presence presence;
	int64_t pid;
	bool connected;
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
	bool unknown_words; /**< A newer graphtop has said of it what this one cannot read. */
	bool incomplete;    /**< A gap hides something that a verdict depends on. */
	int64_t watched_ns;
	int64_t stopped_ns; /**< The longest that we held any thread. */

	int64_t progress; /**< Calls and served steps that have succeeded so far. */
	char *no_socket;  /**< Why its runtime, though instrumented, serves no socket. */
	int64_t clock_ns; /**< When the ages that it reported were true, by its host's clock. */
	bool spared;  /**< Some stacks are missing because their threads were not to be stopped. */
	bool aborted; /**< It has exited, and its job's command failed. */
	char *fatal_signal; /**< What it died of, if a backtrace or the kernel tells. */

	GPtrArray *modules, *stacks, *threads, *steps, *resources, *members, *gaps;
	GPtrArray *graphs, *failed_steps; /**< Both hold struct gt_step. */
	GPtrArray *failures, *history, *kernels;

	bool among_hosts; /**< Its snapshot tells of other hosts, so a pid needs a host. Not saved.
			   */
};

/** A host all of whose processes were looked at, or one that was asked in vain. */
struct gt_host {
	char *name;
	char *addresses; /**< With spaces between them. */
	GArray *ports;	 /**< The TCP ports (int64_t) on which anything listens. */
	char *error, *remedy;
};

struct gt_snapshot {
	GPtrArray *hosts, *processes;
	bool had_secrets;   /**< The reader has masked some. */
	GHashTable *shared; /**< The reader's: the stacks, modules and members so far, by line. */
};

struct gt_snapshot *gt_snapshot_new(void);
void gt_snapshot_free(struct gt_snapshot *snapshot);
typedef struct gt_snapshot gt_snapshot;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_snapshot, gt_snapshot_free)

/** Hand over the hosts and processes of @p from. One that @p to already has is replaced. */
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
struct gt_kernel *gt_process_add_kernel(struct gt_process *process);
struct gt_attribute *gt_kernel_add_attribute(struct gt_kernel *kernel);
struct gt_frame *gt_stack_add_frame(struct gt_stack *stack);
struct gt_python_frame *gt_thread_add_python_frame(struct gt_thread *thread);
struct gt_python_frame *gt_thread_add_coroutine(struct gt_thread *thread);
struct gt_stage *gt_thread_add_stage(struct gt_thread *thread);
struct gt_node *gt_step_add_node(struct gt_step *step);
struct gt_attribute *gt_node_add_attribute(struct gt_node *node);

/** Record a gap that makes "nothing is wrong" unprovable for this process. */
void gt_process_add_decisive_gap(struct gt_process *process, const char *what, const char *why,
				 const char *remedy);

bool gt_snapshot_is_incomplete(const struct gt_snapshot *snapshot);

/** The gaps of all hosts and processes, each once. The caller owns the array and its elements. */
GPtrArray *gt_snapshot_gaps(const struct gt_snapshot *snapshot);

bool gt_process_has_source(const struct gt_process *process, const char *source);

struct gt_thread *gt_process_thread(const struct gt_process *process, int64_t tid);
struct gt_resource *gt_process_resource(const struct gt_process *process, const char *name);
const char *gt_node_attribute(const struct gt_node *node, const char *name);

/** The process with @p pid on the same host as @p neighbour, or on any host if that is NULL. */
struct gt_process *gt_snapshot_process(const struct gt_snapshot *snapshot,
				       const struct gt_process *neighbour, int64_t pid);

const char *gt_resource_kind_name(enum gt_resource_kind kind);
const char *gt_wait_kind_name(enum gt_wait_kind kind);
const char *gt_object_kind_name(enum gt_object_kind kind);

/** Whether the node has had its turn in its step. */
static inline bool gt_node_is_over(const struct gt_node *node)
{
	return node->state == GT_NODE_DONE || node->state == GT_NODE_DEAD ||
	       node->state == GT_NODE_FAILED;
}

/** A sleep this long is a way of parking a thread, not a pause between pieces of work. */
#define GT_PARKED_FROM_NS (60 * GT_SECOND)

static inline bool gt_thread_has_short_timeout(const struct gt_thread *thread)
{
	return thread->timeout_ns != GT_ABSENT && thread->timeout_ns < GT_PARKED_FROM_NS;
}

/** Whether it woke often during the watch, each time for no longer than a check of a flag takes. */
static inline bool gt_thread_wakes_briefly(const struct gt_thread *thread)
{
	return thread->wakeups >= 100 && thread->cpu_ns / thread->wakeups < GT_MILLISECOND / 5;
}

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
