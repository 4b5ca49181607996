#include "inspector/model/schema.h"

void *gt_record_new(const struct gt_record *record)
{
	void *object =
		record->is_shared ? g_atomic_rc_box_alloc0(record->size) : g_malloc0(record->size);
	for (const struct gt_field *field = record->fields; field->name; field++) {
		if (field->type == GT_FIELD_NUMBER)
			GT_FIELD_OF(int64_t, object, field) = GT_ABSENT;
		else if (field->type == GT_FIELD_NUMBERS)
			GT_FIELD_OF(GArray *, object, field) =
				g_array_new(FALSE, FALSE, sizeof(int64_t));
		else if (field->record)
			GT_FIELD_OF(GPtrArray *, object, field) =
				g_ptr_array_new_with_free_func(field->record->free);
	}
	return object;
}

void *gt_record_append(GPtrArray *list, const struct gt_record *record)
{
	void *object = gt_record_new(record);
	g_ptr_array_add(list, object);
	return object;
}

static void record_clear(const struct gt_record *record, void *object)
{
	for (const struct gt_field *field = record->fields; object && field->name; field++) {
		if (field->type == GT_FIELD_TEXT)
			g_free(GT_FIELD_OF(char *, object, field));
		else if (field->type == GT_FIELD_NUMBERS)
			g_array_unref(GT_FIELD_OF(GArray *, object, field));
		else if (field->record)
			g_ptr_array_unref(GT_FIELD_OF(GPtrArray *, object, field));
	}
}

// In the order of their enums. Saved snapshots hold these words, so never change one.
static const char *const role_names[] = { "application", "feeder", "pool", "helper", NULL };
const char *const gt_wait_kind_names[] = { "unknown",	"none",	       "sleep",	     "condition",
					   "mutex",	"python_lock", "gil",	     "join",
					   "child",	"pipe_read",   "pipe_write", "socket",
					   "network",	"file",	       "events",     "work",
					   "server",	"listen",      "terminal",   "spin",
					   "file_lock", "semaphore",   NULL };
const char *const gt_object_kind_names[] = {
	"none",	   "lock",	  "condition",	"event",       "unshared_event", "semaphore",
	"barrier", "empty_queue", "full_queue", "queue_tasks", "future",	 "pool_result",
	"process", "event_loop",  "request",	"signal",      "batch",		 NULL
};
static const char *const node_state_names[] = { "unknown", "done",   "running", "waiting",
						"dead",	   "failed", NULL };
static const char *const action_names[] = { "compute", "take",	     "give",	  "lock",
					    "unlock",  "send",	     "receive",	  "call",
					    "iterate", "collective", "loop_test", "switch",
					    "merge",   "output",     NULL };
static const char *const failure_kind_names[] = { "other", "value_missing", "no_kernel", NULL };
const char *const gt_resource_kind_names[] = { "queue",	       "accumulator", "barrier",
					       "staging_area", "mutex",	      NULL };
static const char *const presence_names[] = { "unknown", "listening", "absent", NULL };
static const char *const process_state_names[] = { "running", "stopped",    "traced",
						   "exited",  "unreadable", NULL };

#define FIELD(owner, member, kind, ...)                                                            \
	{                                                                                          \
#member, GT_FIELD_##kind, .offset = offsetof(struct gt_##owner, member),           \
					  __VA_ARGS__                                              \
	}
#define OPTIONAL(owner, member, kind) FIELD(owner, member, kind, .required = false)
#define REQUIRED(owner, member, kind) FIELD(owner, member, kind, .required = true)
#define CHOICE(owner, member, names) FIELD(owner, member, CHOICE, .choices = (names))
#define RARE_CHOICE(owner, member, names)                                                          \
	FIELD(owner, member, CHOICE, .choices = (names), .is_rare = true)
#define RECORDS(owner, member, kind, of) FIELD(owner, member, kind, .record = &gt_##of##_record)

#define RECORD(name)                                                                               \
	static void name##_free(void *object);                                                     \
	const struct gt_record gt_##name##_record = { #name, sizeof(struct gt_##name),             \
						      name##_fields, name##_free, false };         \
	static void name##_free(void *object)                                                      \
	{                                                                                          \
		record_clear(&gt_##name##_record, object);                                         \
		g_free(object);                                                                    \
	}

/* These records are shared: every task lists every other, and workers often have equal stacks. */
#define SHARED_RECORD(name)                                                                        \
	static void name##_clear(void *object)                                                     \
	{                                                                                          \
		record_clear(&gt_##name##_record, object);                                         \
	}                                                                                          \
	static void name##_free(void *object)                                                      \
	{                                                                                          \
		g_atomic_rc_box_release_full(object, name##_clear);                                \
	}                                                                                          \
	const struct gt_record gt_##name##_record = { #name, sizeof(struct gt_##name),             \
						      name##_fields, name##_free, true };

static const struct gt_field module_fields[] = {
	REQUIRED(module, path, TEXT),
	OPTIONAL(module, build_id, TEXT),
	OPTIONAL(module, start, HEX),
	OPTIONAL(module, end, HEX),
	{ 0 },
};
SHARED_RECORD(module)

static const struct gt_field frame_fields[] = {
	OPTIONAL(frame, function, TEXT),
	OPTIONAL(frame, module, TEXT),
	OPTIONAL(frame, offset, HEX),
	OPTIONAL(frame, inferred, FLAG),
	{ 0 },
};
RECORD(frame)

static const struct gt_field stack_fields[] = {
	OPTIONAL(stack, cut, FLAG),
	RECORDS(stack, frames, LIST, frame),
	{ 0 },
};
SHARED_RECORD(stack)

static const struct gt_field python_frame_fields[] = {
	REQUIRED(python_frame, function, TEXT), REQUIRED(python_frame, file, TEXT),
	OPTIONAL(python_frame, line, NUMBER),	OPTIONAL(python_frame, entry, FLAG),
	OPTIONAL(python_frame, cell, NUMBER),	{ 0 },
};
RECORD(python_frame)

static const struct gt_field stage_fields[] = {
	OPTIONAL(stage, address, HEX),
	REQUIRED(stage, name, TEXT),
	OPTIONAL(stage, passed, NUMBER),
	OPTIONAL(stage, dropped, NUMBER),
	{ 0 },
};
RECORD(stage)

static const struct gt_field thread_fields[] = {
	REQUIRED(thread, tid, NUMBER),
	OPTIONAL(thread, name, TEXT),
	OPTIONAL(thread, python_name, TEXT),
	OPTIONAL(thread, state, TEXT),
	OPTIONAL(thread, syscall, TEXT),
	CHOICE(thread, role, role_names),
	OPTIONAL(thread, daemon, FLAG),
	OPTIONAL(thread, holds_gil, FLAG),
	OPTIONAL(thread, stack, NUMBER),
	RECORDS(thread, python, LIST, python_frame),
	CHOICE(thread, wait, gt_wait_kind_names),
	OPTIONAL(thread, wait_name, TEXT),
	OPTIONAL(thread, owner, NUMBER),
	OPTIONAL(thread, owner_gone, FLAG),
	OPTIONAL(thread, peers, NUMBERS),
	OPTIONAL(thread, blocked_ns, NUMBER),
	OPTIONAL(thread, timeout_ns, NUMBER),
	OPTIONAL(thread, entry, TEXT),
	OPTIONAL(thread, entry_depth, NUMBER),
	OPTIONAL(thread, step, HEX),
	OPTIONAL(thread, pool, TEXT),
	OPTIONAL(thread, pool_id, HEX),
	RECORDS(thread, stages, LIST, stage),
	OPTIONAL(thread, calls, NUMBER),
	OPTIONAL(thread, call_ns, NUMBER),
	OPTIONAL(thread, cpu_ns, NUMBER),
	OPTIONAL(thread, wakeups, NUMBER),
	OPTIONAL(thread, finished_call, FLAG),
	OPTIONAL(thread, waited_ns, NUMBER),
	OPTIONAL(thread, began_unseen, FLAG),
	OPTIONAL(thread, peers_known, FLAG),
	OPTIONAL(thread, mount, TEXT),
	OPTIONAL(thread, polls, FLAG),
	RARE_CHOICE(thread, object, gt_object_kind_names),
	OPTIONAL(thread, object_name, TEXT),
	OPTIONAL(thread, users, NUMBERS),
	OPTIONAL(thread, only_users, FLAG),
	OPTIONAL(thread, semaphore, NUMBER),
	OPTIONAL(thread, held_semaphores, NUMBERS),
	RECORDS(thread, coroutines, LIST, python_frame),
	OPTIONAL(thread, moved_bytes, NUMBER),
	OPTIONAL(thread, woke_in_vain, FLAG),
	OPTIONAL(thread, finished_wait, FLAG),
	OPTIONAL(thread, batch, NUMBER),
	OPTIONAL(thread, batch_worker, NUMBER),
	OPTIONAL(thread, exception, TEXT),
	OPTIONAL(thread, raised_at, TEXT),
	{ 0 },
};
RECORD(thread)

static const struct gt_field attribute_fields[] = {
	REQUIRED(attribute, name, TEXT),
	REQUIRED(attribute, value, TEXT),
	{ 0 },
};
RECORD(attribute)

static const struct gt_field node_fields[] = {
	REQUIRED(node, name, TEXT),
	REQUIRED(node, op, TEXT),
	OPTIONAL(node, inputs, NUMBERS),
	CHOICE(node, state, node_state_names),
	CHOICE(node, action, action_names),
	OPTIONAL(node, resource, TEXT),
	OPTIONAL(node, channel, TEXT),
	OPTIONAL(node, peer, TEXT),
	OPTIONAL(node, loop, TEXT),
	OPTIONAL(node, kernel, TEXT),
	OPTIONAL(node, key, TEXT),
	RECORDS(node, attributes, LIST, attribute),
	OPTIONAL(node, tid, NUMBER),
	OPTIONAL(node, depth, NUMBER),
	OPTIONAL(node, needs, NUMBER),
	OPTIONAL(node, group, NUMBER),
	OPTIONAL(node, group_size, NUMBER),
	OPTIONAL(node, instance, NUMBER),
	OPTIONAL(node, ports, NUMBERS),
	OPTIONAL(node, silent, FLAG),
	OPTIONAL(node, fetched, FLAG),
	OPTIONAL(node, age_ns, NUMBER),
	OPTIONAL(node, usual_ns, NUMBER),
	OPTIONAL(node, runs, NUMBER),
	OPTIONAL(node, branch, NUMBER),
	OPTIONAL(node, valueless, FLAG),
	OPTIONAL(node, ran_before, FLAG),
	OPTIONAL(node, branch_before, NUMBER),
	OPTIONAL(node, valueless_before, FLAG),
	OPTIONAL(node, shape, TEXT),
	OPTIONAL(node, module, TEXT),
	{ 0 },
};
RECORD(node)

static const struct gt_field step_fields[] = {
	OPTIONAL(step, id, HEX),
	OPTIONAL(step, address, HEX),
	OPTIONAL(step, device, TEXT),
	OPTIONAL(step, outstanding, NUMBER),
	OPTIONAL(step, caller, NUMBER),
	OPTIONAL(step, caller_depth, NUMBER),
	OPTIONAL(step, parent_step, NUMBER),
	OPTIONAL(step, parent_node, NUMBER),
	OPTIONAL(step, stage, HEX),
	OPTIONAL(step, pool, TEXT),
	OPTIONAL(step, pool_id, HEX),
	OPTIONAL(step, uncertain, FLAG),
	OPTIONAL(step, moved, FLAG),
	OPTIONAL(step, graph, NUMBER),
	OPTIONAL(step, label, TEXT),
	OPTIONAL(step, ordinal, NUMBER),
	OPTIONAL(step, good_runs, NUMBER),
	OPTIONAL(step, last_good_id, HEX),
	OPTIONAL(step, age_ns, NUMBER),
	OPTIONAL(step, usual_ns, NUMBER),
	OPTIONAL(step, longest_ns, NUMBER),
	OPTIONAL(step, progress, NUMBER),
	RECORDS(step, nodes, CHILDREN, node),
	{ 0 },
};
RECORD(step)
const struct gt_record gt_graph_record = { "graph", sizeof(struct gt_step), step_fields, step_free,
					   false };
const struct gt_record gt_failed_step_record = { "failed_step", sizeof(struct gt_step), step_fields,
						 step_free, false };

static const struct gt_field kernel_fields[] = {
	REQUIRED(kernel, op, TEXT),
	REQUIRED(kernel, name, TEXT),
	OPTIONAL(kernel, device, TEXT),
	OPTIONAL(kernel, label, TEXT),
	RECORDS(kernel, attributes, LIST, attribute),
	{ 0 },
};
RECORD(kernel)

static const struct gt_field failure_fields[] = {
	CHOICE(failure, kind, failure_kind_names),
	OPTIONAL(failure, message, TEXT),
	OPTIONAL(failure, node, TEXT),
	OPTIONAL(failure, entry, TEXT),
	OPTIONAL(failure, step, HEX),
	OPTIONAL(failure, count, NUMBER),
	OPTIONAL(failure, first_ns, NUMBER),
	OPTIONAL(failure, last_ns, NUMBER),
	OPTIONAL(failure, first_origin, HEX),
	OPTIONAL(failure, last_origin, HEX),
	OPTIONAL(failure, calls_since, FLAG),
	OPTIONAL(failure, recovered, FLAG),
	{ 0 },
};
RECORD(failure)

static const struct gt_field history_fields[] = {
	OPTIONAL(history, id, HEX),	      OPTIONAL(history, graph, NUMBER),
	OPTIONAL(history, lasted_ns, NUMBER), OPTIONAL(history, age_ns, NUMBER),
	OPTIONAL(history, failed, FLAG),      { 0 },
};
RECORD(history)

static const struct gt_field resource_fields[] = {
	CHOICE(resource, kind, gt_resource_kind_names),
	REQUIRED(resource, name, TEXT),
	OPTIONAL(resource, holds, NUMBER),
	OPTIONAL(resource, capacity, NUMBER),
	OPTIONAL(resource, giver, TEXT),
	OPTIONAL(resource, taker, TEXT),
	OPTIONAL(resource, changes, NUMBER),
	OPTIONAL(resource, moved, FLAG),
	{ 0 },
};
RECORD(resource)

static const struct gt_field member_fields[] = {
	OPTIONAL(member, task, TEXT),
	REQUIRED(member, address, TEXT),
	CHOICE(member, presence, presence_names),
	OPTIONAL(member, pid, NUMBER),
	OPTIONAL(member, connected, FLAG),
	{ 0 },
};
SHARED_RECORD(member)

static const struct gt_field task_range_fields[] = {
	REQUIRED(task_range, job, TEXT),
	REQUIRED(task_range, first, NUMBER),
	REQUIRED(task_range, count, NUMBER),
	OPTIONAL(task_range, stride, NUMBER),
	{ 0 },
};
RECORD(task_range)

static const struct gt_field collective_group_fields[] = {
	REQUIRED(collective_group, key, NUMBER),
	OPTIONAL(collective_group, size, NUMBER),
	RECORDS(collective_group, members, LIST, task_range),
	OPTIONAL(collective_group, name, TEXT),
	OPTIONAL(collective_group, backend, TEXT),
	OPTIONAL(collective_group, issued, NUMBER),
	{ 0 },
};
RECORD(collective_group)

static const struct gt_field parameter_fields[] = {
	REQUIRED(parameter, name, TEXT),
	OPTIONAL(parameter, shape, TEXT),
	OPTIONAL(parameter, bucket, NUMBER),
	{ 0 },
};
RECORD(parameter)

static const struct gt_field gap_fields[] = {
	REQUIRED(gap, what, TEXT),
	REQUIRED(gap, why, TEXT),
	REQUIRED(gap, remedy, TEXT),
	{ 0 },
};
RECORD(gap)

static const struct gt_field process_fields[] = {
	REQUIRED(process, host, TEXT),
	OPTIONAL(process, boot_id, TEXT),
	OPTIONAL(process, pid_namespace, TEXT),
	REQUIRED(process, pid, NUMBER),
	OPTIONAL(process, start_ticks, NUMBER),
	OPTIONAL(process, parent, NUMBER),
	OPTIONAL(process, command, TEXT),
	OPTIONAL(process, architecture, TEXT),
	OPTIONAL(process, source, TEXT),
	OPTIONAL(process, runtime, TEXT),
	OPTIONAL(process, python, TEXT),
	OPTIONAL(process, task, TEXT),
	CHOICE(process, state, process_state_names),
	OPTIONAL(process, forked, FLAG),
	OPTIONAL(process, incomplete, FLAG),
	OPTIONAL(process, watched_ns, NUMBER),
	OPTIONAL(process, stopped_ns, NUMBER),
	OPTIONAL(process, progress, NUMBER),
	OPTIONAL(process, no_socket, TEXT),
	OPTIONAL(process, clock_ns, NUMBER),
	OPTIONAL(process, spared, FLAG),
	OPTIONAL(process, aborted, FLAG),
	OPTIONAL(process, fatal_signal, TEXT),
	OPTIONAL(process, outside_job, FLAG),
	OPTIONAL(process, unknown_words, FLAG),
	OPTIONAL(process, cluster, TEXT),
	OPTIONAL(process, knows_clients, FLAG),
	OPTIONAL(process, clients, NUMBERS),
	OPTIONAL(process, client_hosts, TEXT),
	OPTIONAL(process, finished_work, NUMBER),
	OPTIONAL(process, loader_worker, NUMBER),
	RECORDS(process, without_gradient, LIST, parameter),
	RECORDS(process, modules, CHILDREN, module),
	RECORDS(process, stacks, CHILDREN, stack),
	RECORDS(process, threads, CHILDREN, thread),
	RECORDS(process, steps, CHILDREN, step),
	RECORDS(process, resources, CHILDREN, resource),
	RECORDS(process, members, CHILDREN, member),
	RECORDS(process, gaps, CHILDREN, gap),
	RECORDS(process, graphs, CHILDREN, graph),
	RECORDS(process, failed_steps, CHILDREN, failed_step),
	RECORDS(process, failures, CHILDREN, failure),
	RECORDS(process, history, CHILDREN, history),
	RECORDS(process, kernels, CHILDREN, kernel),
	RECORDS(process, collective_groups, CHILDREN, collective_group),
	{ 0 },
};

static void process_free(void *object)
{
	if (object)
		gt_process_forget_thread_index(object);
	record_clear(&gt_process_record, object);
	g_free(object);
}

const struct gt_record gt_process_record = { "process", sizeof(struct gt_process), process_fields,
					     process_free, false };

static const struct gt_field host_fields[] = {
	REQUIRED(host, name, TEXT),	OPTIONAL(host, addresses, TEXT),
	OPTIONAL(host, ports, NUMBERS), OPTIONAL(host, error, TEXT),
	OPTIONAL(host, remedy, TEXT),	{ 0 },
};
RECORD(host)

static const struct gt_field snapshot_fields[] = {
	RECORDS(snapshot, hosts, CHILDREN, host),
	RECORDS(snapshot, processes, CHILDREN, process),
	{ 0 },
};
RECORD(snapshot)
