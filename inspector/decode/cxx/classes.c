#include "inspector/decode/cxx/classes.h"

#include "common/elf/demangle.h"
#include "common/freestanding/glob.h"
#include "common/freestanding/layout/rtti.h"

struct gt_classes {
	struct gt_target *target;
	const struct gt_class_row *rows;
	GHashTable *by_vptr;
};

struct search {
	const struct gt_class_row *rows;
	struct gt_class *class;
};

static void class_free(void *class)
{
	g_free(((struct gt_class *)class)->name);
	g_free(class);
}

struct gt_classes *gt_classes_new(struct gt_target *target, const struct gt_class_row *rows)
{
	struct gt_classes classes = {
		target, rows, g_hash_table_new_full(g_int64_hash, g_int64_equal, class_free, NULL)
	};
	return g_memdup2(&classes, sizeof classes);
}

void gt_classes_free(struct gt_classes *classes)
{
	if (classes)
		g_hash_table_unref(classes->by_vptr);
	g_free(classes);
}

static bool classify(const char *name, void *data)
{
	const struct search *search = data;
	struct gt_class *class = search->class;
	if (!class->name) {
		class->name = g_strdup(name);
		class->kind = GT_CLASS_OTHER;
	}
	for (const struct gt_class_row *row = search->rows; row->pattern; row++)
		if (GT_MATCHES(name, row->pattern)) {
			class->kind = row->kind;
			class->detail = row->detail ? row->detail(class->name) : 0;
			return true;
		}
	return false;
}

const struct gt_class *gt_class_of_vptr(struct gt_classes *classes, uint64_t vptr)
{
	static const struct gt_class none = { 0 };
	struct gt_class *class = g_hash_table_lookup(classes->by_vptr, &vptr);
	if (class)
		return class;
	if (vptr % GT_WORD || !gt_target_image(classes->target, vptr))
		return &none;
	class = g_new0(struct gt_class, 1);
	class->vptr = vptr;
	gt_rtti_visit(&classes->target->peek, vptr, classify,
		      &(struct search){ classes->rows, class });
	g_hash_table_add(classes->by_vptr, class);
	return class;
}

const struct gt_class *gt_class_of(struct gt_classes *classes, uint64_t object)
{
	return gt_class_of_vptr(
		classes, object % GT_WORD ? 0 : gt_peek_word(&classes->target->peek, object));
}

char *gt_class_name_of(struct gt_classes *classes, uint64_t object)
{
	const char *type = gt_class_of(classes, object)->name;
	g_autofree char *symbol = type ? g_strconcat("_Z", type, NULL) : NULL;
	return symbol ? gt_demangle_short(symbol) : NULL;
}

uint64_t gt_class_find_member(struct gt_classes *classes, uint64_t object, uint64_t bytes, int kind)
{
	for (uint64_t at = object; object && at < object + bytes; at += GT_WORD)
		if (gt_class_of(classes, gt_peek_word(&classes->target->peek, at))->kind == kind)
			return at;
	return 0;
}
