#include "common/freestanding/slots/emit.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

struct emitter {
	const struct gt_slots_copy *copy;
	struct gt_outbuf *out;
	uint64_t records;
};

static void begin(struct emitter *emitter, const char *type)
{
	gt_outbuf_raw(emitter->out, "{\"type\":\"");
	gt_outbuf_raw(emitter->out, type);
	gt_outbuf_raw(emitter->out, "\"");
}

static void end(struct emitter *emitter)
{
	gt_outbuf_raw(emitter->out, "}\n");
	emitter->records++;
}

/* Steps share a graph's text, so corrupt slots could ask for any amount of output. */
static bool has_room(const struct emitter *emitter)
{
	return emitter->out->length <= emitter->out->capacity;
}

static void put_text(struct emitter *emitter, const struct gt_slot *block, struct gt_slot_text text)
{
	if (has_room(emitter) && text.start <= block->used &&
	    text.length <= block->used - text.start)
		gt_outbuf_bytes(emitter->out, (const char *)block + text.start, text.length);
}

static void put_name(struct emitter *emitter, const char *key, const char *name)
{
	if (!*name)
		return;
	gt_outbuf_key(emitter->out, key);
	gt_outbuf_string(emitter->out, name, GT_SLOTS_NAME_SIZE);
}

static void put_age(struct emitter *emitter, const char *key, uint64_t since_ns)
{
	uint64_t now_ns = emitter->copy->now_ns;
	gt_outbuf_number(emitter->out, key, now_ns > since_ns ? now_ns - since_ns : 0);
}

static void put_unless_zero(struct emitter *emitter, const char *key, uint64_t value)
{
	if (value)
		gt_outbuf_number(emitter->out, key, value);
}

static uint64_t address_of(const struct emitter *emitter, const struct gt_slot *block)
{
	return (uint64_t)block->sequence << 32 |
	       (uint32_t)((const char *)block - (const char *)emitter->copy->slots);
}

static void emit_process(struct emitter *emitter, const char *source)
{
	const struct gt_slots_copy *copy = emitter->copy;
	begin(emitter, "process");
	gt_outbuf_number(emitter->out, "pid", copy->slots->pid);
	gt_each_slot(struct gt_slot_note, note, copy, GT_SLOT_IDENTITY)
		put_text(emitter, &note->slot, note->text);
	gt_outbuf_text(emitter->out, "source", source);
	gt_outbuf_number(emitter->out, "clock_ns", copy->now_ns);
	gt_outbuf_number(emitter->out, "progress", copy->slots->progress);
	gt_outbuf_flag(emitter->out, "incomplete", copy->slots->dropped || copy->slots->has_gaps);
	end(emitter);
}

static void emit_notes(struct emitter *emitter, enum gt_slot_kind kind, const char *type)
{
	gt_each_slot(struct gt_slot_note, note, emitter->copy, kind) {
		begin(emitter, type);
		put_text(emitter, &note->slot, note->text);
		end(emitter);
	}
}

static void emit_overflow(struct emitter *emitter)
{
	begin(emitter, "gap");
	gt_outbuf_text(emitter->out, "what", "some graphs, steps or threads");
	gt_outbuf_text(emitter->out, "why", "they did not fit into the runtime's slots");
	gt_outbuf_text(emitter->out, "remedy", "start the job with a larger GRAPHTOP_SLOTS_MB");
	end(emitter);
}

static void emit_thread(struct emitter *emitter, const struct gt_slot_thread *thread)
{
	static const char *const roles[] = { "application", "feeder", "pool", "helper" };
	static const char *const waits[] = { NULL, "work", "server" };
	const struct gt_slot_call *call = &thread->calls[0];
	struct gt_outbuf *out = emitter->out;
	begin(emitter, "thread");
	gt_outbuf_number(out, "tid", thread->tid);
	gt_outbuf_text(out, "role", thread->role < COUNT(roles) ? roles[thread->role] : NULL);
	gt_outbuf_text(out, "wait", thread->wait < COUNT(waits) ? waits[thread->wait] : NULL);
	if (thread->wait)
		put_age(emitter, "blocked_ns", thread->wait_began_ns);
	put_name(emitter, "pool", thread->pool);
	gt_outbuf_hex(out, "pool_id", thread->pool_id);
	gt_outbuf_number(out, "calls", thread->finished_calls);
	if (call->depth) {
		put_name(emitter, "entry", call->entry);
		gt_outbuf_number(out, "entry_depth", 2 * (uint64_t)call->depth);
		gt_outbuf_hex(out, "step", call->awaited);
		put_age(emitter, "call_ns", call->began_ns);
	}
	end(emitter);
}

static const struct gt_slot_graph *checked_graph(const struct gt_slot_graph *graph)
{
	return graph && graph->node_count <=
				       (graph->slot.used - sizeof *graph) / sizeof *graph->nodes
		       ? graph
		       : NULL;
}

/* NULL if the step ended, and its graph was replaced, between the copies of the two. */
static const struct gt_slot_graph *graph_of(const struct emitter *emitter,
					    const struct gt_slot_step *step)
{
	const struct gt_slot_graph *graph = checked_graph(
		gt_slots_block(emitter->copy, step->graph, GT_SLOT_GRAPH, sizeof *graph));
	bool is_whole = step->node_count <= (step->slot.used - sizeof *step) / sizeof *step->runs;
	return graph && is_whole && graph->number == step->graph_number &&
			       graph->node_count == step->node_count
		       ? graph
		       : NULL;
}

static void put_graph(struct emitter *emitter, const struct gt_slot_graph *graph)
{
	gt_outbuf_number(emitter->out, "graph", graph->number);
	put_text(emitter, &graph->slot, graph->text);
	put_unless_zero(emitter, "usual_ns", graph->usual_ns);
	put_unless_zero(emitter, "longest_ns", graph->longest_ns);
}

static void put_branch(struct emitter *emitter, const char *key, const char *no_value_key,
		       uint32_t outcome)
{
	if (outcome & GT_OUTCOME_BRANCH)
		gt_outbuf_number(emitter->out, key, (outcome & GT_OUTCOME_BRANCH) - 1);
	else
		gt_outbuf_flag(emitter->out, no_value_key, true);
}

static void put_running(struct emitter *emitter, const struct gt_slot_run *run)
{
	put_age(emitter, "age_ns", run->began_ns);
	if (run->marks & GT_MARK_PENDING) {
		put_unless_zero(emitter, "needs", run->tid_or_needs);
	} else if (run->tid_or_needs) {
		gt_outbuf_number(emitter->out, "tid", run->tid_or_needs);
		gt_outbuf_number(
			emitter->out, "depth",
			2 * (uint64_t)(run->marks >> GT_MARK_DEPTH_SHIFT & GT_MARK_DEPTH_MASK));
	}
}

static void emit_run(struct emitter *emitter, const struct gt_slot_graph *graph,
		     const struct gt_slot_step *step, uint32_t index)
{
	const struct gt_slot_node *node = &graph->nodes[index];
	const struct gt_slot_run *run = &step->runs[index];
	uint32_t last_good = run->marks >> GT_MARK_LAST_GOOD_SHIFT & GT_OUTCOME_MASK;
	bool has_failed = run->marks & GT_OUTCOME_FAILED, is_running = run->begun != run->ended;
	bool branches = node->flags & GT_SLOT_NODE_BRANCHES;
	const char *state = run->ended ? "done" : "waiting";
	begin(emitter, "node");
	put_text(emitter, &graph->slot, node->text);
	gt_outbuf_text(emitter->out, "state",
		       has_failed   ? "failed"
		       : is_running ? "running"
				    : state);
	if (has_failed || is_running)
		put_text(emitter, &graph->slot, node->details);
	if (is_running)
		put_running(emitter, run);
	else if (branches && run->ended && !has_failed)
		put_branch(emitter, "branch", "valueless", run->marks);
	if (run->ended > 1)
		gt_outbuf_number(emitter->out, "runs", run->ended);
	put_unless_zero(emitter, "usual_ns", node->usual_ns);
	gt_outbuf_flag(emitter->out, "ran_before", last_good & GT_OUTCOME_RAN);
	if (branches && last_good & GT_OUTCOME_RAN)
		put_branch(emitter, "branch_before", "valueless_before", last_good);
	end(emitter);
}

static void put_waiter(struct emitter *emitter, const struct gt_slot_step *step)
{
	const struct gt_slot_step *parent =
		gt_slots_block(emitter->copy, step->parent, GT_SLOT_STEP, sizeof *parent);
	if (parent && parent->slot.sequence == step->parent_sequence && graph_of(emitter, parent)) {
		gt_outbuf_number(emitter->out, "parent_step", parent->unused);
		gt_outbuf_number(emitter->out, "parent_node", step->parent_node);
	} else if (step->caller) {
		gt_outbuf_number(emitter->out, "caller", step->caller);
		gt_outbuf_number(emitter->out, "caller_depth",
				 2 * (uint64_t)step->caller_depth + 1);
	}
}

static void emit_step(struct emitter *emitter, const struct gt_slot_step *step)
{
	const struct gt_slot_graph *graph = graph_of(emitter, step);
	bool is_live = step->slot.kind == GT_SLOT_STEP;
	if (!graph || !has_room(emitter))
		return;
	uint64_t progress = 0;
	for (uint32_t i = 0; i < step->node_count; i++)
		progress += step->runs[i].ended;
	begin(emitter, is_live ? "step" : "failed_step");
	gt_outbuf_hex(emitter->out, "id", step->id);
	gt_outbuf_hex(emitter->out, "address", address_of(emitter, &step->slot));
	put_graph(emitter, graph);
	gt_outbuf_number(emitter->out, "ordinal", step->ordinal);
	gt_outbuf_number(emitter->out, "good_runs", is_live ? graph->good_runs : step->good_runs);
	gt_outbuf_hex(emitter->out, "last_good_id",
		      is_live ? graph->last_good_id : step->last_good_id);
	put_age(emitter, "age_ns", step->began_ns);
	gt_outbuf_number(emitter->out, "progress", progress);
	if (is_live)
		put_waiter(emitter, step);
	end(emitter);
	for (uint32_t i = 0; i < step->node_count; i++)
		emit_run(emitter, graph, step, i);
}

static void emit_steps(struct emitter *emitter)
{
	uint32_t index = 0;
	gt_each_slot(struct gt_slot_step, step, emitter->copy, GT_SLOT_STEP)
		if (graph_of(emitter, step))
			step->unused = index++;
	gt_each_slot(struct gt_slot_step, step, emitter->copy, GT_SLOT_STEP)
		emit_step(emitter, step);
	gt_each_slot(struct gt_slot_step, step, emitter->copy, GT_SLOT_FAILED_STEP)
		emit_step(emitter, step);
}

static void emit_graph(struct emitter *emitter, const struct gt_slot_graph *graph)
{
	begin(emitter, "graph");
	put_graph(emitter, graph);
	gt_outbuf_number(emitter->out, "good_runs", graph->good_runs);
	end(emitter);
	for (uint32_t i = 0; i < graph->node_count; i++) {
		begin(emitter, "node");
		put_text(emitter, &graph->slot, graph->nodes[i].text);
		put_text(emitter, &graph->slot, graph->nodes[i].details);
		put_unless_zero(emitter, "usual_ns", graph->nodes[i].usual_ns);
		end(emitter);
	}
}

static void emit_uses(struct emitter *emitter, const struct gt_slot_graph *graph)
{
	for (uint32_t i = 0; i < graph->node_count; i++)
		if (graph->nodes[i].use.length) {
			begin(emitter, "resource");
			put_text(emitter, &graph->slot, graph->nodes[i].use);
			end(emitter);
		}
}

static void emit_resource(struct emitter *emitter, const struct gt_slot_resource *resource)
{
	begin(emitter, "resource");
	put_text(emitter, &resource->slot, resource->text);
	gt_outbuf_number(emitter->out, "holds", resource->holds);
	gt_outbuf_number(emitter->out, "changes", resource->changes);
	end(emitter);
}

static void emit_failure(struct emitter *emitter, const struct gt_slot_failure *failure)
{
	const struct gt_slot_step *step =
		gt_slots_block(emitter->copy, failure->step, GT_SLOT_FAILED_STEP, sizeof *step);
	const struct gt_slot_graph *graph = step ? graph_of(emitter, step) : NULL;

	begin(emitter, "failure");
	put_text(emitter, &failure->slot, failure->text);
	gt_outbuf_number(emitter->out, "count", failure->count);
	put_age(emitter, "first_ns", failure->first_ns);
	put_age(emitter, "last_ns", failure->last_ns);
	gt_outbuf_hex(emitter->out, "first_origin", failure->first_origin);
	gt_outbuf_hex(emitter->out, "last_origin", failure->last_origin);
	gt_outbuf_flag(
		emitter->out, "calls_since",
		emitter->copy->slots->recovered_failures >> failure->place % GT_SLOTS_FAILURES & 1);
	if (graph) {
		gt_outbuf_hex(emitter->out, "step", address_of(emitter, &step->slot));
		gt_outbuf_flag(emitter->out, "recovered", graph->good_runs > failure->good_runs);
	}
	end(emitter);
}

static void emit_history(struct emitter *emitter)
{
	const struct gt_slots *slots = emitter->copy->slots;
	for (uint32_t back = GT_SLOTS_HISTORY; back-- > 0;) {
		uint32_t serial = slots->history_count - back;
		const struct gt_slot_history *entry = &slots->history[serial % GT_SLOTS_HISTORY];
		if (!serial || entry->serial != serial)
			continue;
		begin(emitter, "history");
		gt_outbuf_hex(emitter->out, "id", entry->id);
		gt_outbuf_number(emitter->out, "graph", entry->graph);
		gt_outbuf_number(emitter->out, "lasted_ns", entry->lasted_ns);
		put_age(emitter, "age_ns", entry->ended_ns);
		gt_outbuf_flag(emitter->out, "failed", entry->failed);
		end(emitter);
	}
}

void gt_slots_emit(const struct gt_slots_copy *copy, enum gt_slots_extent extent,
		   const char *source, struct gt_outbuf *out)
{
	struct emitter emitter = { copy, out, 0 };
	gt_outbuf_raw(out,
		      "{\"type\":\"hello\",\"format\":\"graphtop\",\"major\":1,\"minor\":0}\n");
	emit_process(&emitter, source);
	emit_notes(&emitter, GT_SLOT_MEMBER, "member");
	emit_notes(&emitter, GT_SLOT_GAP, "gap");
	if (copy->slots->dropped)
		emit_overflow(&emitter);
	gt_each_slot(struct gt_slot_thread, thread, copy, GT_SLOT_THREAD)
		emit_thread(&emitter, thread);
	emit_steps(&emitter);
	gt_each_slot(struct gt_slot_resource, resource, copy, GT_SLOT_RESOURCE)
		emit_resource(&emitter, resource);
	gt_each_slot(struct gt_slot_graph, graph, copy, GT_SLOT_GRAPH) {
		if (checked_graph(graph))
			emit_uses(&emitter, graph);
		if (checked_graph(graph) && extent == GT_SLOTS_ALL_GRAPHS)
			emit_graph(&emitter, graph);
	}
	gt_each_slot(struct gt_slot_failure, failure, copy, GT_SLOT_FAILURE)
		emit_failure(&emitter, failure);
	emit_history(&emitter);
	if (extent == GT_SLOTS_ALL_GRAPHS)
		emit_notes(&emitter, GT_SLOT_KERNEL, "kernel");

	begin(&emitter, "end");
	gt_outbuf_number(out, "records", emitter.records);
	gt_outbuf_number(out, "dropped", copy->slots->dropped);
	gt_outbuf_number(out, "torn", copy->torn);
	end(&emitter);
}
