/* Fields of generated protobuf messages, found by shape. Covers protobuf 3.6 to 31. */
#ifndef GT_PROTOBUF_H
#define GT_PROTOBUF_H
#include "common/freestanding/layout/containers.h"

/** The string field stored at @p address. */
bool gt_protobuf_string(const struct gt_peek *peek, uint64_t address, struct gt_string *ret);

/** The address of the first string field of @p message that is not empty, or 0. */
uint64_t gt_protobuf_first_string(const struct gt_peek *peek, uint64_t message,
				  struct gt_string *ret);

typedef void (*gt_message_visitor)(const struct gt_peek *peek, uint64_t message, void *data);

/**
 * Visit the elements of the repeated field that comes first in @p message. @p class is the mangled
 * name of their type.
 */
void gt_protobuf_messages(const struct gt_peek *peek, uint64_t message, const char *class,
			  gt_message_visitor visit, void *data);

struct gt_map_reader {
	/** If a key followed by a value is at @p pair, return their joint size; otherwise 0. */
	uint64_t (*measure)(const struct gt_peek *peek, uint64_t pair);
	void (*visit)(const struct gt_peek *peek, uint64_t pair, void *data);
	void *data;
};

/**
 * Visit the entries of the map field that lies between @p start and @p end. Visits all of them,
 * or none and returns false. An empty map cannot be recognised.
 */
bool gt_protobuf_map(const struct gt_peek *peek, uint64_t start, uint64_t end,
		     const struct gt_map_reader *reader);

#endif
