#include "runtime/answer.h"

#include <sys/mman.h>

#include "common/freestanding/limits.h"
#include "common/freestanding/slots/emit.h"
#include "runtime/slots.h"

enum {
	FIRST_CAPACITY = 1 << 20,
	GROWTH = 4,
};

static void *reserve(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	return memory == MAP_FAILED ? NULL : memory;
}

static struct gt_outbuf new_buffer(size_t capacity)
{
	char *bytes = reserve(capacity);
	return (struct gt_outbuf){ bytes, bytes ? capacity : 0, 0 };
}

void gt_slots_answer_free(struct gt_outbuf *answer)
{
	if (answer->bytes)
		munmap(answer->bytes, answer->capacity);
	*answer = (struct gt_outbuf){ 0 };
}

static struct gt_outbuf refusal(const char *message)
{
	struct gt_outbuf out = new_buffer(GT_MAX_NAME_BYTES);
	if (!out.bytes)
		return out;
	gt_outbuf_raw(&out, "{\"type\":\"error\"");
	gt_outbuf_text(&out, "message", message);
	gt_outbuf_raw(&out, ",\"requests\":[\"snapshot\",\"graphs\",\"pulse\"],\"majors\":[1]}\n");
	return out;
}

static struct gt_outbuf emit(const struct gt_slots_copy *copy, enum gt_slots_extent extent)
{
	for (size_t capacity = FIRST_CAPACITY; capacity <= GT_MAX_ANSWER_BYTES;
	     capacity *= GROWTH) {
		struct gt_outbuf out = new_buffer(capacity);
		gt_slots_emit(copy, extent, "socket", &out);
		if (out.length <= out.capacity)
			return out;
		gt_slots_answer_free(&out);
	}
	return refusal("the answer is too large");
}

static struct gt_outbuf snapshot(enum gt_slots_extent extent)
{
	struct gt_peek peek = { gt_slots_read_mapped, GET(gt_slots_self) };
	struct gt_slots_copy copy = { .size = gt_slots_measure(&peek, 0) };
	copy.slots = reserve(copy.size);
	bool is_copied = copy.slots && gt_slots_copy(&peek, 0, &copy);
	copy.now_ns = gt_clock_ns(CLOCK_MONOTONIC);
	struct gt_outbuf out =
		is_copied ? emit(&copy, extent) : refusal("the slots cannot be copied");
	if (copy.slots)
		munmap(copy.slots, copy.size);
	return out;
}

static struct gt_outbuf pulse(void)
{
	const struct gt_slots *slots = GET(gt_slots_self);
	struct gt_outbuf out = new_buffer(GT_MAX_NAME_BYTES);
	if (!out.bytes)
		return out;
	gt_outbuf_raw(&out, "{\"type\":\"pulse\"");
	gt_outbuf_number(&out, "steps", GET(slots->history_count));
	gt_outbuf_number(&out, "progress", GET(slots->progress));
	gt_outbuf_number(&out, "trouble",
			 (uint64_t)GET(slots->failure_count) * (GT_SLOTS_FAILURES + 1) +
				 (uint64_t)__builtin_popcountll(GET(slots->recovered_failures)));
	gt_outbuf_raw(&out, "}\n");
	return out;
}

struct gt_outbuf gt_slots_answer_new(const char *request)
{
	if (strcmp(request, "pulse 1") == 0)
		return pulse();
	if (strcmp(request, "snapshot 1") == 0)
		return snapshot(GT_SLOTS_ACTIVITY);
	if (strcmp(request, "graphs 1") == 0)
		return snapshot(GT_SLOTS_ALL_GRAPHS);
	return refusal("unknown request or version; send \"snapshot 1\"");
}
