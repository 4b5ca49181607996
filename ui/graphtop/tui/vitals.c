#include "ui/graphtop/tui/vitals.h"

#include <string.h>

#include "inspector/source/pulse.h"

enum {
	COMPUTING_FROM_PERCENT = 10
};

/* A process counts as working until it has been quiet for this long, so slow steps do not flap. */
#define QUIET_AFTER_NS (3 * GT_SECOND)

struct patient {
	struct gt_identity identity;
	struct gt_pulse pulse;
	struct gt_vitals vitals;
	int64_t stepped_ns, computed_ns;
	int64_t condition; /**< GT_ABSENT until two pulses have been taken. */
};

struct gt_monitor {
	GArray *patients;
};

struct gt_monitor *gt_monitor_new(void)
{
	struct gt_monitor *monitor = g_new(struct gt_monitor, 1);
	monitor->patients = g_array_new(FALSE, FALSE, sizeof(struct patient));
	return monitor;
}

void gt_monitor_follow(struct gt_monitor *monitor, const GArray *identities)
{
	g_autoptr(GArray) before = monitor->patients;
	monitor->patients = g_array_new(FALSE, FALSE, sizeof(struct patient));
	for (unsigned i = 0; i < identities->len; i++) {
		struct gt_identity identity = g_array_index(identities, struct gt_identity, i);
		struct patient patient = { identity, .vitals = { identity.pid, .cpu_percent = -1 },
					   .condition = GT_ABSENT };
		for (unsigned known = 0; known < before->len; known++)
			if (memcmp(&g_array_index(before, struct patient, known).identity,
				   &identity, sizeof identity) == 0)
				patient = g_array_index(before, struct patient, known);
		g_array_append_val(monitor->patients, patient);
	}
}

static void add_rate(struct gt_vitals *vitals, double rate)
{
	if (vitals->rate_count == GT_RATE_SAMPLES)
		memmove(vitals->rates, vitals->rates + 1, --vitals->rate_count * sizeof rate);
	vitals->rates[vitals->rate_count++] = rate;
}

static void measure(struct patient *patient, const struct gt_pulse *then,
		    const struct gt_pulse *now)
{
	double seconds = (double)(now->taken_ns - then->taken_ns) / GT_SECOND;
	bool has_steps = then->steps != GT_ABSENT && now->steps != GT_ABSENT;
	patient->vitals.cpu_percent =
		(double)(now->cpu_ns - then->cpu_ns) / GT_SECOND / seconds * 100;
	if (has_steps || patient->vitals.rate_count)
		add_rate(&patient->vitals,
			 has_steps ? (double)MAX(now->steps - then->steps, 0) / seconds : 0);
	if (has_steps && now->steps != then->steps)
		patient->stepped_ns = now->taken_ns;
	if (patient->vitals.cpu_percent >= COMPUTING_FROM_PERCENT)
		patient->computed_ns = now->taken_ns;
}

static int64_t condition_of(const struct patient *patient)
{
	const struct gt_pulse *pulse = &patient->pulse;
	// Answering a capture takes an instrumented process time, so there only its steps count.
	int64_t worked_ns = pulse->steps == GT_ABSENT ? patient->computed_ns : patient->stepped_ns;
	return (pulse->trouble & INT32_MAX) << 2 | pulse->is_stopped << 1 |
	       (pulse->taken_ns - worked_ns < QUIET_AFTER_NS);
}

static bool examine(struct patient *patient)
{
	if (patient->vitals.has_exited)
		return false;
	struct gt_pulse then = patient->pulse;
	patient->pulse = gt_pulse_take((int)patient->identity.pid, patient->identity.start_ticks);
	patient->vitals.has_exited = !patient->pulse.is_alive;
	if (!then.is_alive || !patient->pulse.is_alive)
		return patient->vitals.has_exited;
	measure(patient, &then, &patient->pulse);
	int64_t before = patient->condition;
	patient->condition = condition_of(patient);
	return before != GT_ABSENT && before != patient->condition;
}

bool gt_monitor_beat(struct gt_monitor *monitor)
{
	bool has_changed = false;
	for (unsigned i = 0; i < monitor->patients->len; i++)
		has_changed |= examine(&g_array_index(monitor->patients, struct patient, i));
	return has_changed;
}

GArray *gt_monitor_vitals(const struct gt_monitor *monitor)
{
	GArray *vitals = g_array_new(FALSE, FALSE, sizeof(struct gt_vitals));
	for (unsigned i = 0; i < monitor->patients->len; i++)
		g_array_append_val(vitals,
				   g_array_index(monitor->patients, struct patient, i).vitals);
	return vitals;
}
