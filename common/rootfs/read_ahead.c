#include "common/rootfs/read_ahead.h"

#include <glib.h>

enum {
	BLOCK_BYTES = 256 << 10,
	BLOCKS = 64, /**< Enough to go on while thousands of small files are written. */
};

struct block {
	la_ssize_t length; /**< 0 at the end, and negative after an error. */
	char bytes[BLOCK_BYTES];
};

struct read_ahead {
	struct archive *source;
	GThread *thread;
	GAsyncQueue *empty, *full;
	struct block *current;
	int is_closing;
};

static void *fill_blocks(void *data)
{
	struct read_ahead *ahead = data;
	for (la_ssize_t length = 1; length > 0 && !g_atomic_int_get(&ahead->is_closing);) {
		struct block *block = g_async_queue_pop(ahead->empty);
		length = block->length =
			archive_read_data(ahead->source, block->bytes, BLOCK_BYTES);
		g_async_queue_push(ahead->full, block);
	}
	return NULL;
}

static la_ssize_t next_block(struct archive *reader, void *data, const void **ret)
{
	struct read_ahead *ahead = data;
	if (!ahead->current || ahead->current->length > 0) {
		if (ahead->current)
			g_async_queue_push(ahead->empty, ahead->current);
		ahead->current = g_async_queue_pop(ahead->full);
	}
	if (ahead->current->length < 0)
		archive_copy_error(reader, ahead->source);
	*ret = ahead->current->bytes;
	return ahead->current->length;
}

static int stop(struct archive *reader, void *data)
{
	(void)reader;
	struct read_ahead *ahead = data;
	g_atomic_int_set(&ahead->is_closing, TRUE);
	// The thread may be waiting for an empty block.
	g_async_queue_push(ahead->empty, ahead->current ? ahead->current : g_new(struct block, 1));
	g_thread_join(ahead->thread);
	g_async_queue_unref(ahead->empty);
	g_async_queue_unref(ahead->full);
	archive_read_free(ahead->source);
	g_free(ahead);
	return ARCHIVE_OK;
}

int gt_archive_open_ahead(struct archive *reader, struct archive *source)
{
	struct read_ahead *ahead = g_new(struct read_ahead, 1);
	*ahead = (struct read_ahead){ source, .empty = g_async_queue_new_full(g_free),
				      .full = g_async_queue_new_full(g_free) };
	for (int i = 0; i < BLOCKS; i++)
		g_async_queue_push(ahead->empty, g_new(struct block, 1));
	ahead->thread = g_thread_new("decompress", fill_blocks, ahead);
	return archive_read_open(reader, ahead, NULL, next_block, stop);
}
