#include "common/freestanding/layout/rtti.h"

#include <string.h>

enum {
	MOST_CLASSES = 32, // visited for one vtable; also ends loops in corrupt memory
	NAME_CHUNK = 16,
};

static bool read_type_name(const struct gt_peek *peek, uint64_t type_info,
			   char name[GT_TYPE_NAME_SIZE])
{
	uint64_t address = gt_peek_word(peek, type_info + GT_WORD);
	if (gt_peek_number(peek, address, 1) == '*') // GCC's mark for internal linkage
		address++;
	for (size_t done = 0; done < GT_TYPE_NAME_SIZE; done += NAME_CHUNK) {
		if (!gt_peek_bytes(peek, address + done, name + done, NAME_CHUNK))
			return false;
		if (memchr(name + done, '\0', NAME_CHUNK))
			break;
	}
	name[GT_TYPE_NAME_SIZE - 1] = '\0';
	return true;
}

/* A type_info is polymorphic itself, and its own class tells how its bases are stored. */
static bool first_base(const struct gt_peek *peek, uint64_t type_info, uint64_t *ret)
{
	char kind[GT_TYPE_NAME_SIZE];
	uint64_t meta = gt_peek_word(peek, gt_peek_word(peek, type_info) - GT_WORD);
	if (!read_type_name(peek, meta, kind))
		return false;
	*ret = 0;
	if (strcmp(kind, "N10__cxxabiv120__si_class_type_infoE") == 0)
		*ret = gt_peek_word(peek, type_info + 2 * GT_WORD);
	else if (strcmp(kind, "N10__cxxabiv121__vmi_class_type_infoE") == 0)
		*ret = gt_peek_word(peek, type_info + 3 * GT_WORD);
	else
		return strcmp(kind, "N10__cxxabiv117__class_type_infoE") == 0;
	return true;
}

bool gt_rtti_visit(const struct gt_peek *peek, uint64_t vptr, gt_class_visitor visit, void *data)
{
	uint64_t offset_to_top = gt_peek_word(peek, vptr - 2 * GT_WORD);
	uint64_t type_info = offset_to_top ? 0 : gt_peek_word(peek, vptr - GT_WORD);
	for (int depth = 0; type_info && depth < MOST_CLASSES; depth++) {
		char name[GT_TYPE_NAME_SIZE];
		uint64_t base;
		if (!first_base(peek, type_info, &base) || !read_type_name(peek, type_info, name))
			return false;
		if (visit(name, data))
			return true;
		type_info = base;
	}
	return false;
}

static bool is_named(const char *name, void *wanted)
{
	return strcmp(name, wanted) == 0;
}

bool gt_rtti_is_a(const struct gt_peek *peek, uint64_t object, const char *name)
{
	return gt_rtti_visit(peek, gt_peek_word(peek, object), is_named, (void *)name);
}
