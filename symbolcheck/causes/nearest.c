#include "symbolcheck/causes/nearest.h"

#include <stdlib.h>
#include <string.h>

enum {
	MOST_PER_STEM = 4096,
	LONGEST_STEM = 255,
	READ_AHEAD = 16,
};

struct candidate {
	const char *symbol;
	struct gt_loaded_dso *holder;
	char *readable, *neutral; /**< Made on first use. */
};

struct gt_export_index {
	GHashTable *by_stem;
	/**
	 * For each length, a bit per first letter of a wanted stem. It spares most exports the
	 * hashing.
	 */
	uint32_t initials[LONGEST_STEM + 1];
};

static void candidate_free(void *data)
{
	struct candidate *candidate = data;
	g_free(candidate->readable);
	g_free(candidate->neutral);
	g_free(candidate);
}

static uint32_t initial_of(struct gt_identifier stem)
{
	return UINT32_C(1) << ((uint8_t)*stem.text % 32);
}

static GPtrArray *candidates_for(const struct gt_export_index *index, struct gt_identifier stem)
{
	char key[LONGEST_STEM + 1];
	if (stem.length > LONGEST_STEM || !(index->initials[stem.length] & initial_of(stem)))
		return NULL;
	*(char *)mempcpy(key, stem.text, stem.length) = '\0';
	return g_hash_table_lookup(index->by_stem, key);
}

static void want(struct gt_export_index *index, struct gt_identifier stem)
{
	if (!stem.length || stem.length > LONGEST_STEM)
		return;
	index->initials[stem.length] |= initial_of(stem);
	g_hash_table_insert(index->by_stem, g_strndup(stem.text, stem.length),
			    g_ptr_array_new_with_free_func(candidate_free));
}

static void add_exports(struct gt_export_index *index, struct gt_loaded_dso *holder)
{
	for (size_t i = gt_dso_symbol_count(holder->object); i-- > 0;) {
		// The names are in no order, so waiting for memory would be most of the work.
		__builtin_prefetch(gt_dso_export_at(holder->object, i - READ_AHEAD));
		const char *symbol = gt_dso_export_at(holder->object, i);
		GPtrArray *list = symbol ? candidates_for(index, gt_name_stem(symbol, NULL)) : NULL;
		struct candidate candidate = { .symbol = symbol, .holder = holder };
		if (list && list->len < MOST_PER_STEM)
			g_ptr_array_add(list, g_memdup2(&candidate, sizeof candidate));
	}
	gt_dso_release_pages(holder->object);
}

struct gt_export_index *gt_export_index_new(const GPtrArray *objects, const GPtrArray *symbols)
{
	struct gt_export_index *index = g_new0(struct gt_export_index, 1);
	index->by_stem = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
					       (GDestroyNotify)g_ptr_array_unref);
	gt_each(char, symbol, symbols) {
		struct gt_identifier owner;
		want(index, gt_name_stem(symbol, &owner));
		want(index, owner);
	}
	if (symbols->len)
		gt_each(struct gt_loaded_dso, holder, objects)
			add_exports(index, holder);
	return index;
}

void gt_export_index_free(struct gt_export_index *index)
{
	if (index)
		g_hash_table_unref(index->by_stem);
	g_free(index);
}

static struct candidate *spelled(struct candidate *candidate)
{
	if (!candidate->readable) {
		candidate->readable = gt_name_readable(candidate->symbol);
		candidate->neutral = gt_name_neutral(candidate->readable);
	}
	return candidate;
}

static enum gt_nearness nearness_of(const struct candidate *wanted, const struct candidate *other)
{
	if (g_str_equal(wanted->readable, other->readable))
		return GT_NEAR_NOTHING; // It is another variant of the same constructor.
	if (g_str_equal(wanted->neutral, other->neutral))
		return GT_NEAR_SPELLING;
	size_t head = gt_name_head_length(wanted->neutral);
	if (head != gt_name_head_length(other->neutral) ||
	    strncmp(wanted->neutral, other->neutral, head) != 0)
		return GT_NEAR_NOTHING;
	return wanted->neutral[head] == other->neutral[head] ? GT_NEAR_NAME : GT_NEAR_LINKAGE;
}

/*
 * Ranks overloads: the score rises with their common prefix, and falls with the difference in
 * length.
 */
static long similarity(const char *a, const char *b)
{
	long length = 0;
	while (a[length] && a[length] == b[length])
		length++;
	return 2 * length - labs((long)strlen(a) - (long)strlen(b));
}

/* A class, unlike a namespace, has constructors, a destructor or a vtable. */
static struct gt_loaded_dso *class_holder(struct gt_export_index *index,
					  const struct candidate *wanted)
{
	struct gt_identifier owner;
	gt_name_stem(wanted->symbol, &owner);
	g_autofree char *name = g_strdup_printf("%.*s::", (int)owner.length, owner.text);
	const char *end = strstr(wanted->neutral, name);
	const GPtrArray *list = candidates_for(index, owner);
	if (!end || !list)
		return NULL;
	g_autofree char *class =
		g_strndup(wanted->neutral, (size_t)(end - wanted->neutral) + owner.length);
	g_autofree char *member = g_strconcat(class, "::", NULL);
	g_autofree char *vtable = g_strconcat("vtable for ", class, NULL);
	gt_each(struct candidate, other, list)
		if (g_str_has_prefix(spelled(other)->neutral, member) ||
		    g_str_equal(other->neutral, vtable))
			return other->holder;
	return NULL;
}

struct gt_nearest gt_nearest_export(struct gt_export_index *index, const char *symbol)
{
	g_autofree char *readable = gt_name_readable(symbol);
	g_autofree char *neutral = gt_name_neutral(readable);
	const struct candidate wanted = { symbol, NULL, readable, neutral };
	const GPtrArray *list = candidates_for(index, gt_name_stem(symbol, NULL));
	struct gt_nearest best = { 0 };
	long best_score = 0;
	for (unsigned i = 0; list && i < list->len; i++) {
		const struct candidate *other = spelled(list->pdata[i]);
		enum gt_nearness nearness = nearness_of(&wanted, other);
		long score = similarity(neutral, other->neutral);
		if (nearness > best.nearness ||
		    (nearness && nearness == best.nearness && score > best_score)) {
			best = (struct gt_nearest){ nearness, other->readable, other->holder };
			best_score = score;
		}
	}
	if (!best.nearness && (best.holder = class_holder(index, &wanted)))
		best.nearness = GT_NEAR_CLASS;
	return best;
}
