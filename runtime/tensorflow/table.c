#include "runtime/tensorflow/table.h"

#include <stddef.h>
#include <sys/mman.h>

#include "graphtop/runtime.h"

enum {
	BUCKET_BITS = 13,
	WAYS = 16,
	BEING_FILLED = 7, /**< No object has this address. */
	LARGEST_PAGE = 1 << 16,
};

static struct bucket {
	uint64_t keys[WAYS], values[WAYS];
} buckets[1 << BUCKET_BITS] __attribute__((aligned(LARGEST_PAGE)));

static struct bucket *bucket_of(uint64_t object)
{
	return &buckets[gt_tfprobe_hash_address(object) >> (64 - BUCKET_BITS)];
}

static int way_of(const struct bucket *bucket, uint64_t key)
{
	for (int way = 0; way < WAYS; way++)
		if (__atomic_load_n(&bucket->keys[way], __ATOMIC_ACQUIRE) == key)
			return way;
	return -1;
}

bool gt_tfprobe_table_add(enum gt_tfprobe_key_kind kind, uint64_t object, uint64_t value)
{
	struct bucket *bucket = bucket_of(object);
	for (int way; (way = way_of(bucket, 0)) >= 0;) {
		uint64_t vacant = 0;
		if (__atomic_compare_exchange_n(&bucket->keys[way], &vacant, BEING_FILLED, false,
						__ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
			__atomic_store_n(&bucket->values[way], value, __ATOMIC_RELAXED);
			__atomic_store_n(&bucket->keys[way], object | kind, __ATOMIC_RELEASE);
			return true;
		}
	}
	gt_rt_add_gap("some graphs and kernels",
		      "there are more at once than the probe has room for",
		      "read the process with permission to trace it");
	return false;
}

uint64_t gt_tfprobe_table_find(enum gt_tfprobe_key_kind kind, uint64_t object)
{
	const struct bucket *bucket = bucket_of(object);
	int way = way_of(bucket, object | kind);
	return way < 0 ? 0 : __atomic_load_n(&bucket->values[way], __ATOMIC_RELAXED);
}

uint64_t gt_tfprobe_table_remove(enum gt_tfprobe_key_kind kind, uint64_t object)
{
	struct bucket *bucket = bucket_of(object);
	int way = way_of(bucket, object | kind);
	if (way < 0)
		return 0;
	uint64_t value = __atomic_load_n(&bucket->values[way], __ATOMIC_RELAXED);
	__atomic_store_n(&bucket->keys[way], 0, __ATOMIC_RELEASE);
	return value;
}

void gt_tfprobe_table_after_fork(void)
{
	// Map fresh pages, because clearing the old ones would make every child copy all of them.
	(void)mmap(buckets, sizeof buckets, PROT_READ | PROT_WRITE,
		   MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}
