#include "inspector/frameworks/frames.h"

#include <string.h>

enum {
	RANKS_PER_ROW = 64
};

struct lookup {
	const char *function, *module;
	bool is_innermost;
	unsigned rows_passed;
	struct gt_frame_facts facts;
};

/* Returns the position of the glob that matches, counting the modules last, or GT_ABSENT. */
static int match_native(const struct gt_frame_row *row, const struct lookup *lookup)
{
	if (row->files || (row->is_only_innermost && !lookup->is_innermost))
		return GT_ABSENT;
	for (int i = 0; row->functions && row->functions[i]; i++)
		if (GT_MATCHES(lookup->function, row->functions[i]))
			return i;
	return row->modules && gt_glob_matches(lookup->module, row->modules) ? RANKS_PER_ROW - 1
									     : GT_ABSENT;
}

static void consult(const struct gt_frame_row *table, const struct gt_vocabulary *vocabulary,
		    struct lookup *lookup)
{
	const unsigned ranked = GT_FRAME_ENTRY | GT_FRAME_SPIN;
	struct gt_frame_facts *facts = &lookup->facts;
	for (const struct gt_frame_row *row = table; row->kinds; row++, lookup->rows_passed++) {
		int position = match_native(row, lookup);
		if (position == GT_ABSENT)
			continue;
		if (row->kinds & ranked && !(facts->kinds & ranked)) {
			facts->rank = lookup->rows_passed * RANKS_PER_ROW + (unsigned)position;
			facts->awaited = row->awaited;
		}
		if (row->kinds & (GT_FRAME_ENTRY | GT_FRAME_SERVER) && !facts->vocabulary)
			facts->vocabulary = vocabulary;
		facts->activity = facts->activity ? facts->activity : row->activity;
		facts->kinds |= row->kinds;
	}
}

static struct gt_frame_facts look_up(struct lookup lookup,
				     const struct gt_framework *const *frameworks)
{
	for (; *frameworks; frameworks++) {
		const char *namespace = (*frameworks)->namespace;
		consult((*frameworks)->frames, &(*frameworks)->vocabulary, &lookup);
		if (namespace && lookup.function && g_str_has_prefix(lookup.function, namespace))
			lookup.facts.name_offset = (unsigned)strlen(namespace);
	}
	consult(gt_library_frames, NULL, &lookup);
	// A lambda bears the name of the entry that it is defined in, but may run anywhere.
	if (GT_MATCHES(lookup.function, "*{lambda*", "*::$_*"))
		lookup.facts.kinds &= ~(unsigned)GT_FRAME_ENTRY;
	return lookup.facts;
}

struct gt_frame_facts gt_function_facts(const char *function,
					const struct gt_framework *const *frameworks)
{
	return function ? look_up((struct lookup){ .function = function }, frameworks)
			: (struct gt_frame_facts){ 0 };
}

static unsigned hash_frame(const void *key)
{
	const struct gt_frame *frame = key;
	return g_str_hash(frame->function ? frame->function : frame->module ? frame->module : "");
}

static gboolean have_same_names(const void *a, const void *b)
{
	const struct gt_frame *left = a, *right = b;
	return g_strcmp0(left->function, right->function) == 0 &&
	       g_strcmp0(left->module, right->module) == 0;
}

/* @p known, which may be NULL, holds the outer and the innermost frames that were looked up. */
static void annotate(struct gt_stack *stack, const struct gt_framework *const *frameworks,
		     GHashTable *const known[2])
{
	stack->kinds = 0;
	for (unsigned i = 0; i < stack->frames->len; i++) {
		struct gt_frame *frame = stack->frames->pdata[i];
		const struct gt_frame *twin =
			known ? g_hash_table_lookup(known[i == 0], frame) : NULL;
		frame->facts = twin ? twin->facts
				    : look_up((struct lookup){ frame->function, frame->module,
							       .is_innermost = i == 0 },
					      frameworks);
		if (known && !twin)
			g_hash_table_add(known[i == 0], frame);
		stack->kinds |= frame->facts.kinds;
	}
}

void gt_stack_annotate(struct gt_stack *stack, const struct gt_framework *const *frameworks)
{
	annotate(stack, frameworks, NULL);
}

void gt_stacks_annotate(const GPtrArray *stacks, const struct gt_framework *const *frameworks)
{
	g_autoptr(GHashTable) outer = g_hash_table_new(hash_frame, have_same_names),
			      innermost = g_hash_table_new(hash_frame, have_same_names);
	gt_each(struct gt_stack, stack, stacks) {
		if (!stack->is_annotated)
			annotate(stack, frameworks, (GHashTable *[]){ outer, innermost });
		stack->is_annotated = true;
	}
}

static unsigned python_kinds(const struct gt_frame_row *table, const struct gt_python_frame *frame)
{
	unsigned kinds = 0;
	for (const struct gt_frame_row *row = table; row->kinds; row++)
		if (row->files &&
		    (!row->functions || gt_glob_matches(frame->function, row->functions)) &&
		    gt_glob_matches(frame->file, row->files))
			kinds |= row->kinds;
	return kinds;
}

void gt_thread_annotate_python(struct gt_thread *thread,
			       const struct gt_framework *const *frameworks)
{
	gt_each(struct gt_python_frame, frame, thread->python) {
		frame->kinds = python_kinds(gt_library_frames, frame);
		for (const struct gt_framework *const *each = frameworks; *each; each++)
			frame->kinds |= python_kinds((*each)->frames, frame);
	}
}
