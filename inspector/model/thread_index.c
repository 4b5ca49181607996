/* Finding a thread by its id. The index is made on demand, and follows threads that come and go. */
#include "inspector/model/snapshot.h"

struct gt_thread_index {
	GHashTable *positions; /**< Maps the low bits of an id to a position plus one. */
	unsigned count;
	int64_t last_tid; /**< If another thread has taken this one's place, some were removed. */
};

/* The TUI's threads may read one snapshot at once. */
G_LOCK_DEFINE_STATIC(indexes);

void gt_process_forget_thread_index(struct gt_process *process)
{
	if (process->thread_index)
		g_hash_table_unref(process->thread_index->positions);
	g_clear_pointer(&process->thread_index, g_free);
}

static void *key_of(int64_t tid)
{
	return GSIZE_TO_POINTER((size_t)tid);
}

static const struct gt_thread_index *update(struct gt_process *process)
{
	struct gt_thread_index *index = process->thread_index;
	const struct gt_thread *last = index ? gt_at(process->threads, index->count - 1) : NULL;
	if (!last || last->tid != index->last_tid) {
		gt_process_forget_thread_index(process);
		index = process->thread_index = g_new0(struct gt_thread_index, 1);
		index->positions = g_hash_table_new(NULL, NULL);
	}
	for (const struct gt_thread *thread; (thread = gt_at(process->threads, index->count));) {
		index->count++;
		index->last_tid = thread->tid;
		if (!g_hash_table_contains(index->positions, key_of(thread->tid)))
			g_hash_table_insert(index->positions, key_of(thread->tid),
					    GUINT_TO_POINTER(index->count));
	}
	return index;
}

struct gt_thread *gt_process_thread(const struct gt_process *process, int64_t tid)
{
	if (tid == GT_ABSENT || !process->threads->len)
		return NULL;
	G_LOCK(indexes);
	const struct gt_thread_index *index = update((struct gt_process *)process);
	int64_t position = GPOINTER_TO_UINT(g_hash_table_lookup(index->positions, key_of(tid)));
	G_UNLOCK(indexes);
	struct gt_thread *thread = gt_at(process->threads, position - 1);
	return thread && thread->tid == tid ? thread : NULL;
}
