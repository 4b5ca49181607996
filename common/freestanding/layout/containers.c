#include "common/freestanding/layout/containers.h"

#include <string.h>

enum {
	INLINE_CAPACITY = 15,
	LARGEST_CAPACITY = 1 << 20,
	LARGEST_DEQUE_BLOCK = 4096,
};

static bool read_characters(const struct gt_peek *peek, uint64_t data, uint64_t length,
			    uint64_t capacity, bool may_cut, struct gt_string *ret)
{
	if (length > capacity || capacity >= LARGEST_CAPACITY ||
	    (!may_cut && length >= sizeof ret->text))
		return false;
	size_t kept = length < sizeof ret->text ? (size_t)length : sizeof ret->text - 1;
	if (!gt_peek_bytes(peek, data, ret->text, kept + 1))
		return false;
	if (kept < length)
		ret->text[kept] = '\0';
	return may_cut ? !ret->text[kept] : memchr(ret->text, '\0', kept + 1) == ret->text + kept;
}

static bool read_string(const struct gt_peek *peek, uint64_t address, bool may_cut,
			struct gt_string *ret)
{
	uint64_t data = gt_peek_word(peek, address), length = gt_peek_word(peek, address + GT_WORD);
	bool is_inline = data == address + 2 * GT_WORD;
	uint64_t capacity = is_inline ? INLINE_CAPACITY : gt_peek_word(peek, address + 2 * GT_WORD);
	ret->footprint = 4 * GT_WORD;
	if ((is_inline || length > 0) &&
	    read_characters(peek, data, length, capacity, may_cut, ret))
		return true;

	// The old ABI keeps length, capacity and a reference count in front of the characters.
	uint64_t header[3];
	ret->footprint = GT_WORD;
	if (data % GT_WORD == 0 &&
	    gt_peek_bytes(peek, data - sizeof header, header, sizeof header) &&
	    read_characters(peek, data, header[0], header[1], may_cut, ret))
		return true;
	ret->text[0] = '\0';
	return false;
}

bool gt_string_read(const struct gt_peek *peek, uint64_t address, struct gt_string *ret)
{
	return read_string(peek, address, false, ret);
}

bool gt_string_read_start(const struct gt_peek *peek, uint64_t address, struct gt_string *ret)
{
	return read_string(peek, address, true, ret);
}

bool gt_deque_read(const struct gt_peek *peek, uint64_t address, struct gt_deque *ret)
{
	if (!gt_peek_bytes(peek, address, ret, sizeof *ret))
		return false;
	uint64_t block = ret->start.last - ret->start.first;
	return block > 0 && block <= LARGEST_DEQUE_BLOCK &&
	       ret->finish.last - ret->finish.first == block &&
	       ret->start.current - ret->start.first < block &&
	       ret->finish.current - ret->finish.first < block && ret->map <= ret->start.node &&
	       ret->start.node <= ret->finish.node && ret->map_size <= UINT32_MAX &&
	       (ret->finish.node - ret->map) / GT_WORD < ret->map_size &&
	       (ret->start.node < ret->finish.node || ret->start.current <= ret->finish.current) &&
	       gt_peek_word(peek, ret->start.node) == ret->start.first &&
	       gt_peek_word(peek, ret->finish.node) == ret->finish.first;
}

uint64_t gt_deque_bytes(const struct gt_deque *deque)
{
	uint64_t block = deque->start.last - deque->start.first;
	return (deque->finish.node - deque->start.node) / GT_WORD * block +
	       (deque->finish.current - deque->finish.first) -
	       (deque->start.current - deque->start.first);
}

uint64_t gt_deque_address(const struct gt_peek *peek, const struct gt_deque *deque, uint64_t offset)
{
	uint64_t block = deque->start.last - deque->start.first;
	offset += deque->start.current - deque->start.first;
	return gt_peek_word(peek, deque->start.node + offset / block * GT_WORD) + offset % block;
}

uint64_t gt_inlined_vector_read(const struct gt_peek *peek, uint64_t address, uint64_t *data)
{
	uint64_t tag = gt_peek_word(peek, address);
	*data = address + GT_WORD;
	if (tag & 1) {
		// Abseil has stored both {data, capacity} and {capacity, data}.
		uint64_t first = gt_peek_word(peek, *data);
		uint64_t second = gt_peek_word(peek, *data + GT_WORD);
		*data = first > second ? first : second;
	}
	return tag >> 1;
}
