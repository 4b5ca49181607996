#include "ui/graphtop/view/trace.h"

#include <inttypes.h>

#include "inspector/analyze/explain/words.h"

struct tracer {
	json_t *events;
	const struct gt_process *process;
	json_int_t number; /**< Pids on different hosts may be equal, so processes are counted. */
	int64_t now_ns;
	/** The time at which each lane is free. Slices on a lane must not overlap. */
	GArray *lanes;
};

char *gt_view_graph_name(const struct gt_process *process, int64_t number)
{
	const GPtrArray *lists[] = { process->graphs, process->steps, process->failed_steps };
	for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
		gt_each(struct gt_step, step, lists[i])
			if (step->graph == number && step->label)
				return g_strdup_printf("%s #%" PRId64, step->label, number);
	return g_strdup_printf("graph #%" PRId64, number);
}

static double microseconds(int64_t ns)
{
	return (double)ns / 1000;
}

static json_t *add_event(const struct tracer *tracer, const char *phase, const char *name,
			 unsigned lane, int64_t start_ns, json_t *arguments)
{
	json_t *event = json_pack("{ss so sI si sf so}", "ph", phase, "name", gt_json_text(name),
				  "pid", tracer->number, "tid", (int)lane, "ts",
				  microseconds(start_ns), "args", arguments);
	json_array_append_new(tracer->events, event);
	return event;
}

static void add_slice(const struct tracer *tracer, const char *name, int64_t start_ns,
		      int64_t end_ns, json_t *arguments)
{
	unsigned lane = 0;
	while (lane < tracer->lanes->len && gt_number_at(tracer->lanes, lane) > start_ns)
		lane++;
	if (lane == tracer->lanes->len) {
		gt_number_add(tracer->lanes, 0);
		add_event(tracer, "M", "thread_name", lane + 1, 0,
			  json_pack("{ss}", "name", "steps"));
	}
	g_array_index(tracer->lanes, int64_t, lane) = end_ns;
	gt_json_put(add_event(tracer, "X", name, lane + 1, start_ns, arguments), "dur",
		    json_real(microseconds(end_ns - start_ns)));
}

static json_t *step_arguments(uint64_t id, const char *result)
{
	return json_pack("{so* ss}", "step", gt_json_hex(id), "result", result);
}

static void add_running(const struct tracer *tracer, const struct gt_step *step)
{
	g_autofree char *name = gt_view_graph_name(tracer->process, step->graph);
	if (step->age_ns < 0)
		return;
	add_slice(tracer, name, tracer->now_ns - step->age_ns, tracer->now_ns,
		  step_arguments(step->id, "running"));
	gt_each(struct gt_node, node, step->nodes)
		if (node->age_ns >= 0)
			add_slice(tracer, node->name,
				  tracer->now_ns - MIN(node->age_ns, step->age_ns), tracer->now_ns,
				  step_arguments(step->id, "running"));
}

static void add_process(const struct tracer *tracer)
{
	const struct gt_process *process = tracer->process;
	g_autofree char *name = gt_words_process_and_pid(process);
	add_event(tracer, "M", "process_name", 0, 0, json_pack("{so}", "name", gt_json_text(name)));
	gt_each(struct gt_history, step, process->history) {
		g_autofree char *graph = gt_view_graph_name(process, step->graph);
		int64_t end_ns = tracer->now_ns - MAX(step->age_ns, 0);
		add_slice(tracer, graph, end_ns - MAX(step->lasted_ns, 0), end_ns,
			  step_arguments(step->id, step->failed ? "failed" : "good"));
	}
	gt_each(struct gt_step, step, process->steps)
		add_running(tracer, step);
	gt_each(struct gt_failure, failure, process->failures)
		if (failure->entry)
			gt_json_put(add_event(tracer, "i", "error", 0,
					      tracer->now_ns - MAX(failure->last_ns, 0),
					      json_pack("{so* sI}", "message",
							gt_json_text(failure->message), "count",
							(json_int_t)failure->count)),
				    "s", json_string("p"));
}

/* Clocks of different hosts do not compare, so each host's last look is put at the same time. */
static int64_t time_of_look(const struct gt_snapshot *snapshot, const struct gt_process *process)
{
	int64_t last_on_host = 0, last = 0;
	gt_each(struct gt_process, other, snapshot->processes) {
		last = MAX(last, other->clock_ns);
		if (g_str_equal(other->host, process->host))
			last_on_host = MAX(last_on_host, other->clock_ns);
	}
	return last - (last_on_host - process->clock_ns);
}

json_t *gt_view_trace(const struct gt_snapshot *snapshot)
{
	g_autoptr(json_t) events = json_array();
	json_int_t number = 0;
	gt_each(struct gt_process, process, snapshot->processes) {
		g_autoptr(GArray) lanes = g_array_new(FALSE, FALSE, sizeof(int64_t));
		if (process->clock_ns >= 0)
			add_process(&(struct tracer){ events, process, ++number,
						      time_of_look(snapshot, process), lanes });
	}
	return number ? json_pack("{sO ss}", "traceEvents", events, "displayTimeUnit", "ms") : NULL;
}
