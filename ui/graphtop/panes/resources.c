/* Queues, accumulators and locks: how full each is, who waits on it, and who feeds it. */
#include <inttypes.h>

#include "common/base/text.h"
#include "inspector/analyze/explain/words.h"
#include "ui/graphtop/panes/pane.h"

enum {
	BAR_WIDTH = 10,
	MOST_LISTED = 50,
};

static const struct gt_column columns[] = {
	{ "RESOURCE", 12, 60, .keeps_end = true },
	{ "KIND", 5, 12, .from_width = 70 },
	{ "PROCESS", 7, 16, .from_width = 100 },
	{ "FILL", 8, BAR_WIDTH + 20 },
	{ "WAITING", 7, 50, .keeps_end = true },
	{ "FED BY", 6, 50, .keeps_end = true },
	{ 0 },
};

static const GPtrArray *users_of(const struct gt_draw_context *context,
				 const struct gt_resource *resource)
{
	return g_hash_table_lookup(context->model->users, resource);
}

/* Counts the running nodes, which are sorted to the front of @p users. */
static unsigned count_waiting(const GPtrArray *users)
{
	unsigned count = 0;
	while (count < users->len &&
	       ((struct gt_pane_item *)users->pdata[count])->node->state == GT_NODE_RUNNING)
		count++;
	return count;
}

static GPtrArray *rows(const struct gt_draw_context *context,
		       const struct gt_pane_settings *settings)
{
	(void)settings;
	GPtrArray *items = gt_rows_new();
	const struct gt_stall *first = gt_at(context->model->diagnosis->stalls, 0);
	gt_each(struct gt_process, process, context->model->snapshot->processes)
		gt_each(struct gt_resource, resource, process->resources)
			gt_rows_add(items,
				    (struct gt_pane_item){
					    gt_key_mix(gt_key_of_process(process),
						       g_str_hash(resource->name)),
					    process, .resource = resource,
					    .flags = first && first->cause->resource == resource
							     ? GT_ROW_COMES_FIRST
							     : 0 });
	return items;
}

/* An accumulator has no bound, but it is full once it has what its taker asks for. */
static int64_t capacity_of(const struct gt_draw_context *context,
			   const struct gt_resource *resource)
{
	const struct gt_pane_item *first = gt_at(users_of(context, resource), 0);
	if (resource->kind == GT_RESOURCE_MUTEX)
		return 1;
	return resource->capacity <= 0 && first && resource->kind == GT_RESOURCE_ACCUMULATOR
		       ? first->node->needs
		       : resource->capacity;
}

static char *describe_level(const struct gt_draw_context *context,
			    const struct gt_resource *resource, int64_t *holds)
{
	int64_t capacity = capacity_of(context, resource);
	*holds = resource->holds;
	if (resource->kind == GT_RESOURCE_MUTEX && count_waiting(users_of(context, resource)))
		*holds = 1;
	if (*holds < 0)
		return g_strdup("not known");
	if (resource->kind == GT_RESOURCE_MUTEX)
		return g_strdup(*holds ? "taken" : "free");
	return capacity > 0 ? g_strdup_printf("%" PRId64 "/%" PRId64, *holds, capacity)
			    : g_strdup_printf("%" PRId64, *holds);
}

static void put_fill(const struct gt_draw_context *context, const struct gt_resource *resource,
		     GPtrArray *lines)
{
	int64_t holds, capacity = capacity_of(context, resource);
	g_autofree char *level = describe_level(context, resource, &holds);
	// Without a capacity, the bar only shows whether the resource holds anything.
	g_autofree char *bar =
		gt_cell_bar(context, MAX(holds, 0), capacity > 0 ? capacity : INT64_MAX, BAR_WIDTH);
	if (holds >= 0)
		gt_lines_put(lines, holds ? GT_GREEN : GT_DIM, "%s ", bar);
	gt_lines_put(lines, holds < 0 ? GT_DIM : GT_PLAIN, "%s", level);
}

static void cells(const struct gt_draw_context *context, const struct gt_pane_item *item,
		  GPtrArray *out)
{
	const struct gt_resource *resource = item->resource;
	const GPtrArray *users = users_of(context, resource);
	unsigned waiting = count_waiting(users);
	gt_lines_add(out, waiting ? GT_BOLD : GT_PLAIN, "%s", resource->name);
	gt_lines_add(out, GT_PLAIN, "%s", gt_resource_kind_name(resource->kind));
	gt_lines_take(out, GT_DIM, gt_words_process(item->process));
	gt_lines_take(out, GT_PLAIN, NULL);
	put_fill(context, resource, out);
	gt_lines_add(out, waiting ? GT_YELLOW : GT_DIM, "%s",
		     waiting ? ((struct gt_pane_item *)users->pdata[0])->node->name : "-");
	if (waiting > 1)
		gt_lines_put(out, GT_YELLOW, " +%u", waiting - 1);
	gt_lines_add(out, resource->giver ? GT_PLAIN : GT_DIM, "%s",
		     resource->giver ? resource->giver : "-");
}

static void add_user(const struct gt_draw_context *context, const struct gt_pane_item *user,
		     GPtrArray *lines)
{
	struct gt_pane_item waiter = gt_pane_item_thread(context->model, user);
	g_autofree char *age = gt_cell_age(context, user->age_ns);
	gt_lines_add(lines, GT_PLAIN, "  %s", user->node->name);
	gt_lines_put(lines, gt_node_state_style(user), "  %s", gt_node_state_word(user));
	if (user->age_ns >= 0)
		gt_lines_put(lines, GT_PLAIN, " for %s", age);
	if (user->node->needs > 0)
		gt_lines_put(lines, GT_PLAIN, ", needs %" PRId64, user->node->needs);
	if (waiter.thread) {
		g_autofree char *process = gt_words_process(waiter.process);
		gt_lines_put(lines, GT_DIM, ", in a step of %s", process);
	}
}

void gt_detail_resource(const struct gt_draw_context *context, const struct gt_pane_item *item,
			GPtrArray *lines)
{
	const struct gt_resource *resource = item->resource;
	const GPtrArray *users = users_of(context, resource);
	unsigned waiting = count_waiting(users), listed = 0;
	bool is_lock = resource->kind == GT_RESOURCE_MUTEX;
	g_autofree char *name = gt_words_resource_name(resource),
			*process = gt_words_process(item->process);
	gt_lines_heading(lines, "%s", name);
	gt_lines_put(lines, GT_PLAIN, " on %s  ", process);
	put_fill(context, resource, lines);
	gt_lines_add(lines, GT_BOLD, waiting ? "Waiting on it" : "Nothing waits on it");
	for (unsigned i = 0; i < MIN(waiting, MOST_LISTED); i++)
		add_user(context, users->pdata[i], lines);
	gt_lines_add(lines, GT_BOLD, is_lock ? "Released by" : "Fed by");
	for (unsigned i = waiting; i < users->len && listed < MOST_LISTED; i++) {
		const struct gt_pane_item *user = users->pdata[i];
		if (user->node->action == (is_lock ? GT_ACTION_UNLOCK : GT_ACTION_GIVE)) {
			add_user(context, user, lines);
			listed++;
		}
	}
	if (!listed)
		gt_lines_add(lines, GT_DIM, "  %s%s",
			     resource->giver ? resource->giver : "no node that is known",
			     resource->giver ? ", which no step is about to run" : "");
}

static enum gt_pane_id follow(const struct gt_draw_context *context,
			      const struct gt_pane_item *item, struct gt_pane_item *wanted)
{
	const struct gt_pane_item *first = gt_at(users_of(context, item->resource), 0);
	if (first)
		*wanted = *first;
	return first ? GT_NODES : GT_PANES;
}

static bool is(const struct gt_pane_item *item, const struct gt_pane_item *wanted)
{
	return item->resource == wanted->resource;
}

const struct gt_pane gt_pane_resources = {
	"Resources",
	"Enter:node",
	"No queue, accumulator or lock is being waited on.",
	columns,
	.rows = rows,
	.cells = cells,
	.detail = gt_detail_resource,
	.follow = follow,
	.is = is,
};
