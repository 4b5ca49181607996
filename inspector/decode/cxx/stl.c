#include "inspector/decode/cxx/stl.h"

enum {
	LOWEST_ADDRESS = 1 << 16,
	LARGEST_VECTOR = 1 << 26,
};

bool gt_vector_read(const struct gt_peek *peek, uint64_t address, struct gt_vector *ret)
{
	struct {
		uint64_t first, end, limit;
	} vector;
	*ret = (struct gt_vector){ 0 };
	if (!gt_peek_bytes(peek, address, &vector, sizeof vector) ||
	    vector.first < LOWEST_ADDRESS || vector.first % GT_WORD || vector.end <= vector.first ||
	    vector.limit < vector.end || vector.limit - vector.first > LARGEST_VECTOR)
		return false;
	*ret = (struct gt_vector){ vector.first, vector.end - vector.first };
	return true;
}
