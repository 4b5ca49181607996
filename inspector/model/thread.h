/* The records of a thread, its stacks and its wait. snapshot.h states the conventions. */
#ifndef GT_MODEL_THREAD_H
#define GT_MODEL_THREAD_H
#include "common/base/base.h"
#include "common/freestanding/glob.h"
#include "inspector/model/facts.h"

struct gt_frame {
	char *function;
	char *module; /**< A file name. */
	uint64_t offset;
	bool inferred; /**< Found by searching the stack; frames may be missing before it. */
	struct gt_frame_facts facts;
};

/** Native frames, innermost first, shared by all threads that have the same ones. */
struct gt_stack {
	GPtrArray *frames;
	bool cut;
	bool is_annotated;
	unsigned kinds; /**< The union of its frames' kinds. Not stored. */
};

struct gt_python_frame {
	char *function;
	char *file;
	int64_t line;
	int64_t cell; /**< The number of the notebook's cell that its file stands for. */
	bool entry;   /**< The outermost of those that one native evaluation frame runs. */
	/** A hash of its position and variables, to compare two looks. Not stored. */
	uint64_t digest;
	uint64_t address; /**< Where it lies in the process. Not stored. */
	unsigned kinds;	  /**< Bits of enum gt_frame_kind. Not stored. */
};

/** A stage of an input pipeline that a thread is inside. */
struct gt_stage {
	uint64_t address;
	char *name;
	int64_t passed, dropped; /**< The elements that a filter has seen so far. */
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
	GT_WAIT_LISTEN,	  /**< Waits for a client to connect. */
	GT_WAIT_TERMINAL, /**< Waits for someone to type. */
	GT_WAIT_SPIN,	  /**< Running, but in a loop that only waits. */
	GT_WAIT_FILE_LOCK,
	GT_WAIT_SEMAPHORE, /**< A semaphore that several processes share. */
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
	GT_OBJECT_BATCH,   /**< The next batch from a data loader's worker process. */
};

struct gt_thread {
	int64_t tid;
	char *name;
	char *python_name;
	char *state; /**< The state letter from /proc, such as S or D. */
	char *syscall;
	enum gt_thread_role role;
	bool daemon;
	bool holds_gil;
	bool was_stopped;  /**< It was stopped to take its stack. Not stored. */
	int64_t stack;	   /**< Index into the process's stacks. */
	GPtrArray *python; /**< Innermost first. */

	enum gt_wait_kind wait;
	char *wait_name;
	int64_t owner;	 /**< The thread that it waits for. */
	bool owner_gone; /**< The lock's recorded owner no longer exists. */
	GArray *peers;	 /**< The pids (int64_t) that could end the wait. */
	/** Only `peers` could end its wait on a socket or on several descriptors. */
	bool peers_known;
	char *mount; /**< The remote mount that holds the file that it waits for. */
	int64_t blocked_ns;
	/** How long `graphtop watch` has seen it wait, with nothing moving that it waits for. */
	int64_t waited_ns;
	bool began_unseen;  /**< `waited_ns` is only a lower bound. */
	int64_t timeout_ns; /**< The whole length of a timed wait. */
	bool polls;	    /**< It has more to do when it wakes, as in a loop or a timer. */

	enum gt_object_kind object;
	char *object_name;	 /**< A variable or attribute that refers to it. */
	GArray *users;		 /**< The other threads (int64_t) that refer to it. */
	bool only_users;	 /**< No other thread could end the wait. */
	int64_t semaphore;	 /**< The inode of the shared semaphore that it waits for. */
	GArray *held_semaphores; /**< The inodes of the shared semaphores that it holds as locks. */
	GPtrArray *coroutines;	 /**< The Python frames at which its event loop's tasks wait. */
	int64_t batch,
		batch_worker; /**< The batch that its loader is fetching, and who makes it. */
	char *exception;      /**< What it is handling, such as "ValueError: bad label". */
	char *raised_at;

	// These are not stored.
	const char *api; /**< The name by which users know its call, if that is not the entry's. */
	bool object_is_inferred; /**< `object` was derived from its frames when the snapshot was
				    read. */
	bool reads_input;	 /**< The descriptor that it waits on is its standard input. */
	uint64_t wait_digest;	 /**< A hash of its system call and its stack position. */
	uint64_t python_state;	 /**< The address of its PyThreadState. */
	uint64_t socket;	 /**< The inode of the TCP socket that it waits on. */
	uint64_t socket_bytes;	 /**< The bytes that this socket has carried so far. */

	char *entry;	     /**< The runtime function through which it waits for a step. */
	int64_t entry_depth; /**< Depths count bytes from the thread's first frame. */
	uint64_t step;	     /**< The id of a distributed step that it waits for. */
	struct gt_frame_facts entry_facts;
	/** The vocabulary of the framework that it is in, or NULL. */
	const struct gt_vocabulary *vocabulary;
	char *pool;
	uint64_t pool_id;
	GPtrArray *stages; /**< Outermost first. */

	int64_t calls;	 /**< Calls finished so far, as an instrumented runtime counts them. */
	int64_t call_ns; /**< The age of the current call. */

	int64_t cpu_ns;	 /**< CPU time used during the watch. */
	int64_t wakeups; /**< Wakeups during the watch. */
	/** Bytes read or written during the watch, in the direction of its wait. */
	int64_t moved_bytes;
	bool woke_in_vain;  /**< It was woken, but by a signal or a tracer, and waits as before. */
	bool finished_wait; /**< It got what it waited for during the watch. */
	bool finished_call; /**< A call into the runtime began or ended during the watch. */
};

static inline struct gt_frame *gt_stack_frame(const struct gt_stack *stack, unsigned index)
{
	return stack->frames->pdata[index];
}

/** The frame's function without the framework's namespace, or NULL. */
static inline const char *gt_frame_name(const struct gt_frame *frame)
{
	return frame->function ? frame->function + frame->facts.name_offset : NULL;
}

/** The name of the thread's entry, which it must have, as users know it. */
static inline const char *gt_thread_entry_name(const struct gt_thread *thread)
{
	return thread->api ? thread->api : thread->entry + thread->entry_facts.name_offset;
}

/** Percentages of one CPU. The lower one allows for a runnable thread on an overloaded CPU. */
enum {
	GT_COMPUTING_FROM_PERCENT = 10,
	GT_RUNNING_FROM_PERCENT = 2,
};

/** A wait that has lasted this long is no pause between two steps. */
#define GT_STILL_AFTER_NS (2 * GT_SECOND)

/** A timeout this long guards against a hang, and is no pause between pieces of work. */
#define GT_PARKED_FROM_NS (60 * GT_SECOND)
/** Whoever waits for a sleep this long outlasts the usual patience, even if work follows it. */
#define GT_LONG_SLEEP_NS (295 * GT_SECOND)

static inline bool gt_thread_has_short_timeout(const struct gt_thread *thread)
{
	return thread->timeout_ns != GT_ABSENT &&
	       thread->timeout_ns <
		       (thread->wait == GT_WAIT_SLEEP ? GT_LONG_SLEEP_NS : GT_PARKED_FROM_NS);
}

/** Whether the thread has handed its call to its `owner`, and waits for that to finish it. */
static inline bool gt_thread_has_delegated(const struct gt_thread *thread)
{
	return thread->wait == GT_WAIT_CONDITION && thread->object == GT_OBJECT_NONE &&
	       thread->owner != GT_ABSENT;
}

/** Whether the thread woke often during the watch, each time only long enough to check a flag. */
static inline bool gt_thread_wakes_briefly(const struct gt_thread *thread)
{
	return thread->wakeups >= 100 && thread->cpu_ns / thread->wakeups < GT_MILLISECOND / 5;
}

/** Whether the thread spins for native threads that share its work. */
static inline bool gt_thread_spins_for_team(const struct gt_thread *thread)
{
	return thread->wait == GT_WAIT_SPIN && GT_MATCHES(thread->wait_name, "OpenMP", "its turn");
}

#endif
