#include "ui/graphtop/tui/monitor.h"

#include <string.h>

#include "inspector/source/activity.h"

enum {
	COMPUTING_FROM_PERCENT = 10
};

/* A process counts as working until it has been quiet for this long, so slow steps do not flap. */
#define QUIET_AFTER_NS (3 * GT_SECOND)

struct monitored_process {
	struct gt_monitor_identity identity;
	struct gt_activity activity;
	struct gt_process_rates rates;
	int64_t stepped_ns, computed_ns;
	int64_t condition; /**< A digest of its behaviour; GT_ABSENT before two samples. */
};

struct gt_monitor {
	GArray *processes;
};

struct gt_monitor *gt_monitor_new(void)
{
	struct gt_monitor *monitor = g_new(struct gt_monitor, 1);
	monitor->processes = g_array_new(FALSE, FALSE, sizeof(struct monitored_process));
	return monitor;
}

void gt_monitor_follow(struct gt_monitor *monitor, const GArray *identities)
{
	g_autoptr(GArray) before = monitor->processes;
	monitor->processes = g_array_new(FALSE, FALSE, sizeof(struct monitored_process));
	for (unsigned i = 0; i < identities->len; i++) {
		struct gt_monitor_identity identity =
			g_array_index(identities, struct gt_monitor_identity, i);
		struct monitored_process process = { identity,
						     .rates = { identity.pid, .cpu_percent = -1 },
						     .condition = GT_ABSENT };
		for (unsigned known = 0; known < before->len; known++)
			if (memcmp(&g_array_index(before, struct monitored_process, known).identity,
				   &identity, sizeof identity) == 0)
				process = g_array_index(before, struct monitored_process, known);
		g_array_append_val(monitor->processes, process);
	}
}

static void add_rate(struct gt_process_rates *rates, double rate)
{
	if (rates->rate_count == GT_RATE_SAMPLES)
		memmove(rates->step_rates, rates->step_rates + 1,
			--rates->rate_count * sizeof rate);
	rates->step_rates[rates->rate_count++] = rate;
}

static void measure(struct monitored_process *process, const struct gt_activity *then,
		    const struct gt_activity *now)
{
	double seconds = (double)(now->taken_ns - then->taken_ns) / GT_SECOND;
	bool has_steps = then->steps != GT_ABSENT && now->steps != GT_ABSENT;
	process->rates.cpu_percent =
		(double)(now->cpu_ns - then->cpu_ns) / GT_SECOND / seconds * 100;
	if (has_steps || process->rates.rate_count)
		add_rate(&process->rates,
			 has_steps ? (double)MAX(now->steps - then->steps, 0) / seconds : 0);
	if (has_steps && now->steps != then->steps)
		process->stepped_ns = now->taken_ns;
	if (process->rates.cpu_percent >= COMPUTING_FROM_PERCENT)
		process->computed_ns = now->taken_ns;
}

static int64_t condition_of(const struct monitored_process *process)
{
	const struct gt_activity *activity = &process->activity;
	// An instrumented process uses the processor to answer us, so only its steps count as work.
	int64_t worked_ns =
		activity->steps == GT_ABSENT ? process->computed_ns : process->stepped_ns;
	return (activity->trouble & INT32_MAX) << 2 | activity->is_stopped << 1 |
	       (activity->taken_ns - worked_ns < QUIET_AFTER_NS);
}

static bool sample_process(struct monitored_process *process)
{
	if (process->rates.has_exited)
		return false;
	struct gt_activity then = process->activity;
	process->activity =
		gt_activity_take((int)process->identity.pid, process->identity.start_ticks);
	process->rates.has_exited = !process->activity.is_alive;
	if (!then.is_alive || !process->activity.is_alive)
		return process->rates.has_exited;
	measure(process, &then, &process->activity);
	int64_t before = process->condition;
	process->condition = condition_of(process);
	return before != GT_ABSENT && before != process->condition;
}

bool gt_monitor_sample(struct gt_monitor *monitor)
{
	bool has_changed = false;
	for (unsigned i = 0; i < monitor->processes->len; i++)
		has_changed |= sample_process(
			&g_array_index(monitor->processes, struct monitored_process, i));
	return has_changed;
}

GArray *gt_monitor_rates(const struct gt_monitor *monitor)
{
	GArray *rates = g_array_new(FALSE, FALSE, sizeof(struct gt_process_rates));
	for (unsigned i = 0; i < monitor->processes->len; i++)
		g_array_append_val(
			rates,
			g_array_index(monitor->processes, struct monitored_process, i).rates);
	return rates;
}
