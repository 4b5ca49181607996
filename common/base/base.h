/* Small idioms that every tool uses: scope guards, loops over arrays, units of time. */
#ifndef GT_BASE_H
#define GT_BASE_H
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

/** A count, id or duration that is not known. Never stands for zero. */
#define GT_ABSENT (-1)

#define GT_MILLISECOND INT64_C(1000000)
#define GT_SECOND (1000 * GT_MILLISECOND)

static inline void gt_close_guard(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}
#define gt_autofd __attribute__((cleanup(gt_close_guard)))

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/** Loop over a GPtrArray of `type *`. Elements appended by the body are visited too. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define gt_each(type, item, array)                                                                 \
	for (type * item, *item##_index = (void *)&(int64_t){ 0 };                                 \
	     (item = gt_at((array), (*(int64_t *)item##_index)++)) != NULL;)
// NOLINTEND(bugprone-macro-parentheses)

/** Returns the element at @p index, or NULL if there is none. */
static inline void *gt_at(const GPtrArray *array, int64_t index)
{
	return index >= 0 && index < array->len ? array->pdata[index] : NULL;
}

static inline bool gt_contains(GPtrArray *array, const void *item)
{
	return g_ptr_array_find(array, item, NULL);
}

/** Add the words of a list that ends in NULL. GLib has this from 2.70 on, and RHEL 9 has 2.68. */
static inline void gt_strv_add_all(GStrvBuilder *builder, const char *const *words)
{
	for (; *words; words++)
		g_strv_builder_add(builder, *words);
}
#define gt_strv_add(builder, ...) gt_strv_add_all(builder, (const char *[]){ __VA_ARGS__, NULL })

/** Mix @p word into a hash that only serves to tell whether something has changed. */
static inline uint64_t gt_digest(uint64_t digest, uint64_t word)
{
	return (digest ^ digest >> 32 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
}

static inline int64_t gt_now_ns(void)
{
	return g_get_monotonic_time() * 1000;
}

#endif
