/* Find the owner of the glibc lock, or the joined thread, behind a futex wait. */
#include <inttypes.h>
#include <linux/futex.h>

#include "common/process/names.h"
#include "common/process/procfs.h"
#include "common/process/sampler.h"
#include "inspector/decode/waits.h"

// Offsets in pthread_mutex_t and pthread_rwlock_t, which has two futex words.
enum {
	MUTEX_OWNER = 8,
	RWLOCK_PHASE = 8,
	RWLOCK_QUEUE = 12,
	RWLOCK_WRITER = sizeof(void *) == 8 ? 24 : 28,
};

enum {
	DESCRIPTOR_REACH = 4096, /**< From the top of a thread's stack. */
	MOST_ATTEMPTS = 8,
};

static const struct gt_sample *thread_with_id(const struct gt_look *look, int32_t local_tid)
{
	gt_each(struct gt_sample, sample, look->samples)
		if (sample->local_tid == local_tid)
			return sample;
	return NULL;
}

static bool is_innermost(int frame)
{
	return frame != GT_ABSENT && frame < 4;
}

/* A lock with priority inheritance keeps flags above the id. */
static int32_t read_owner(const struct gt_peek *peek, uint64_t field)
{
	return gt_peek_int(peek, field) & FUTEX_TID_MASK;
}

static bool is_in_same_futex(const struct gt_look *look, const struct gt_sample *sample)
{
	struct gt_syscall call;
	struct gt_registers registers = { 0 };
	return gt_sample_blocked_call(look->target->pid, sample->tid, &call, &registers) &&
	       call.number != GT_ABSENT && call.argument[0] == sample->syscall.argument[0];
}

/* The lock is read after the thread, which may have got it since, and then seems to await itself.
 */
static bool still_awaits_itself(const struct gt_look *look, const struct gt_sample *sample,
				uint64_t owner_field)
{
	int pid = look->target->pid, local_tid;
	int64_t before, after;
	for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++)
		if (gt_proc_thread_status(pid, sample->tid, &local_tid, &before) &&
		    is_in_same_futex(look, sample) &&
		    read_owner(&look->target->uncached, owner_field) == sample->local_tid &&
		    is_in_same_futex(look, sample) &&
		    gt_proc_thread_status(pid, sample->tid, &local_tid, &after) && after == before)
			return true;
	return false;
}

static void set_lock(const struct gt_look *look, uint64_t address, uint64_t owner_field,
		     bool is_private, struct gt_thread *thread)
{
	int32_t local_owner = read_owner(&look->target->peek, owner_field);
	const struct gt_sample *owner = thread_with_id(look, local_owner);
	if (owner && owner->tid == thread->tid && !look->target->core &&
	    !still_awaits_itself(look, owner, owner_field)) {
		owner = NULL;
		local_owner = 0;
	}
	thread->wait = GT_WAIT_MUTEX;
	thread->owner = owner ? owner->tid : GT_ABSENT;
	thread->owner_gone = !owner && local_owner > 0 && is_private;
	thread->wait_name = gt_names_global(look->target, address);
	if (!thread->wait_name)
		thread->wait_name = g_strdup_printf("0x%" PRIx64, address);
}

/* A 32-bit rwlock need not be aligned to 8, so its writer field tells which futex word this is. */
static uint64_t rwlock_around(const struct gt_look *look, uint64_t futex)
{
	if (look->target->processor->word == 8)
		return futex - (futex % 8 ? RWLOCK_QUEUE : RWLOCK_PHASE);
	int32_t writer = gt_peek_int(&look->target->peek, futex - RWLOCK_QUEUE + RWLOCK_WRITER);
	return futex - (thread_with_id(look, writer) ? RWLOCK_QUEUE : RWLOCK_PHASE);
}

/*
 * pthread_join() waits on a word in the other thread's descriptor, at the top of its stack. Before
 * glibc 2.43 that word held the tid. Since then it is recognised by its position, and by the futex
 * not being private.
 */
static const struct gt_sample *joined_thread(const struct gt_look *look,
					     const struct gt_sample *waiter)
{
	const uint64_t *argument = waiter->syscall.argument;
	gt_each(struct gt_sample, other, look->samples) {
		uint64_t end = other->stack_start + other->stack_bytes;
		if (other != waiter && argument[0] < end &&
		    argument[0] >= gt_sample_frames_end(other) &&
		    ((int32_t)argument[2] == other->local_tid ||
		     (!(argument[1] & FUTEX_PRIVATE_FLAG) &&
		      end - argument[0] <= DESCRIPTOR_REACH)))
			return other;
	}
	return NULL;
}

/* multiprocessing keeps its semaphores' names private, so all who can post one are found. */
static void decode_shared(const struct gt_look *look, const struct gt_mapping *mapping,
			  struct gt_thread *thread)
{
	thread->wait = GT_WAIT_SEMAPHORE;
	if (!look->index || !look->process->python || !gt_is_semaphore_file(mapping->name))
		return;
	g_autoptr(GArray) pids =
		gt_proc_index_find_semaphore(look->index, look->process->pid, mapping->inode);
	g_array_append_vals(thread->peers, pids->data, pids->len);
	thread->semaphore = (int64_t)mapping->inode;
	thread->peers_known = true;
}

void gt_waits_decode_futex(const struct gt_look *look, const struct gt_sample *sample,
			   struct gt_thread *thread)
{
	uint64_t address = sample->syscall.argument[0];
	int command = (int)sample->syscall.argument[1] & FUTEX_CMD_MASK;
	bool is_private = sample->syscall.argument[1] & FUTEX_PRIVATE_FLAG;
	bool is_pi_lock = command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2;

	if (!is_pi_lock && command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET &&
	    command != FUTEX_WAIT_REQUEUE_PI) {
		// A thread that wakes another is often preempted right there.
		thread->wait = GT_WAIT_NONE;
		thread->timeout_ns = GT_ABSENT;
		return;
	}
	const struct gt_sample *joined = joined_thread(look, sample);
	const struct gt_mapping *mapping = gt_target_mapping(look->target, address);
	if (joined) {
		thread->wait = GT_WAIT_JOIN;
		thread->owner = joined->tid;
	} else if (is_innermost(GT_SAMPLE_FIND(sample, "*pthread_mutex_*lock*"))) {
		set_lock(look, address, address + MUTEX_OWNER, is_private, thread);
	} else if (is_pi_lock) {
		set_lock(look, address, address, is_private, thread);
	} else if (is_innermost(GT_SAMPLE_FIND(sample, "*pthread_rwlock_*lock*"))) {
		uint64_t lock = rwlock_around(look, address);
		set_lock(look, lock, lock + RWLOCK_WRITER, is_private, thread);
	} else if (!is_private && mapping && mapping->inode && !mapping->image) {
		decode_shared(look, mapping, thread);
	}
}
