#include "alignment/run/traps.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>

#include "alignment/kernel_mode.h"
#include "alignment/observe.h"
#include "alignment/run/tracee.h"
#include "common/process/procfs.h"

/** A thread's cache entry for a site, which saves reading the maps at each hit. */
struct visit {
	uint64_t key;
	struct gt_site *site; /**< NULL if there are too many. */
	bool rewrite_was_tried;
};

void gt_traps_init(struct gt_traps *traps, struct gt_survey *survey,
		   const struct gt_trap_options *options)
{
	*traps = (struct gt_traps){ survey, options, false,
				    g_hash_table_new_full(NULL, NULL, NULL,
							  (GDestroyNotify)g_hash_table_unref) };
}

void gt_traps_clear(struct gt_traps *traps)
{
	g_hash_table_unref(traps->threads);
}

void gt_traps_forget(struct gt_traps *traps, int tid)
{
	g_hash_table_remove(traps->threads, GINT_TO_POINTER(tid));
}

static bool has_handler(const char *status, int number)
{
	return strtoull(gt_proc_field(status, "SigCgt"), NULL, 16) >> (number - 1) & 1;
}

static void observe(struct gt_traps *traps, int tid, struct gt_fault fault, struct visit *visit)
{
	g_autofree char *status = gt_proc_read("%d/status", tid);
	struct gt_proc_stat stat;
	fault.pid = (int)strtol(gt_proc_field(status, "Tgid"), NULL, 10);
	fault.process = gt_proc_stat(tid, tid, &stat) ? stat.name : NULL;

	g_autoptr(GError) error = NULL;
	const struct gt_processor *processor = gt_arm_cpu_processor(&fault.cpu);
	g_autoptr(gt_target) target = gt_target_open_as(fault.pid, processor, &error);
	if (!target) {
		gt_gap_add(traps->survey->gaps, "where a fault happened", error->message,
			   "run aligntrap as root, and use its arm64 build for 64-bit programs");
		target = gt_target_from_maps("", processor);
	}
	if (visit)
		visit->site = gt_survey_observe(traps->survey, target, &fault);
	else
		gt_survey_observe_illegal(traps->survey, target, &fault);
}

static struct visit *visit_of(struct gt_traps *traps, int tid, const struct gt_fault *fault)
{
	GHashTable *visits = g_hash_table_lookup(traps->threads, GINT_TO_POINTER(tid));
	if (!visits) {
		visits = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
		g_hash_table_insert(traps->threads, GINT_TO_POINTER(tid), visits);
	}
	uint64_t key = fault->cpu.pc ^ (uint64_t)gt_rewrite_invariant(&fault->instruction) << 32;
	struct visit *visit = g_hash_table_lookup(visits, &key);
	if (!visit) {
		visit = g_new0(struct visit, 1);
		visit->key = key;
		g_hash_table_add(visits, visit);
		observe(traps, tid, *fault, visit);
	}
	return visit;
}

static bool emulate(int tid, const struct gt_fault *fault)
{
	struct gt_arm_cpu cpu = fault->cpu;
	struct gt_arm_memory memory = gt_tracee_memory(tid);
	const struct gt_instruction *instruction = &fault->instruction;
	bool loads_vectors =
		!instruction->writes && !gt_instruction_is_fixable_by_kernel(instruction);
	return gt_instruction_emulate(instruction, &cpu, &memory) &&
	       gt_tracee_write_cpu(tid, &cpu, loads_vectors);
}

static bool should_rewrite(const struct gt_traps *traps, const struct visit *visit, int tid,
			   const struct gt_fault *fault, int mode)
{
	int64_t most = traps->options->max_hits;
	most = most ? most : gt_rewrite_default_hits(mode & (GT_MODE_WARN | GT_MODE_FIX));
	// Generated code is left alone, since its owner may move it.
	if (most == GT_NEVER_REWRITE || visit->rewrite_was_tried || visit->site->hits < most ||
	    !gt_site_place(visit->site)->module)
		return false;
	// This thread may have faulted just before another one had the site rewritten.
	struct gt_arm_memory memory = gt_tracee_memory(tid);
	return gt_instruction_at_pc(&fault->cpu, &memory).form == fault->instruction.form;
}

enum gt_trap_action gt_traps_on_sigbus(struct gt_traps *traps, int tid)
{
	siginfo_t info;
	struct gt_fault fault = { 0 };
	if (ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) != 0 || info.si_code != BUS_ADRALN ||
	    !gt_tracee_read_cpu(tid, &fault.cpu, true))
		return GT_TRAP_NOT_OURS;
	int mode = MAX(gt_alignment_state_read().mode, 0);
	struct gt_arm_memory memory = gt_tracee_memory(tid);
	fault.address = (uintptr_t)info.si_addr;
	fault.instruction = gt_fault_locate(&fault.cpu, &memory, fault.address, mode & GT_MODE_FIX);
	struct visit *visit = visit_of(traps, tid, &fault);

	g_autofree char *status = gt_proc_read("%d/status", tid);
	bool is_handled = has_handler(status, SIGBUS);
	if (traps->delivers_all || (is_handled && !traps->options->override_handler) ||
	    !emulate(tid, &fault)) {
		if (visit->site)
			gt_site_count(visit->site, 1,
				      is_handled ? GT_OUTCOME_HANDLED : GT_OUTCOME_SIGNALLED);
		return is_handled ? GT_TRAP_HAND_OVER : GT_TRAP_DELIVER;
	}
	if (!visit->site)
		return GT_TRAP_RESUME;
	gt_site_count(visit->site, 1, GT_OUTCOME_EMULATED);
	bool is_held = true;
	if (should_rewrite(traps, visit, tid, &fault, mode)) {
		visit->rewrite_was_tried = true;
		if (gt_tracee_rewrite(tid, &fault.instruction, &fault.cpu, &is_held))
			gt_site_count(visit->site, 0, GT_OUTCOME_REWRITTEN);
	}
	return is_held ? GT_TRAP_RESUME : GT_TRAP_STOPPED_AGAIN;
}

void gt_traps_on_sigill(struct gt_traps *traps, int tid)
{
	g_autofree char *status = gt_proc_read("%d/status", tid);
	struct gt_arm_memory memory = gt_tracee_memory(tid);
	struct gt_fault fault = { 0 };
	siginfo_t info;
	if (has_handler(status, SIGILL) || ptrace(PTRACE_GETSIGINFO, tid, NULL, &info) != 0 ||
	    info.si_code <= 0 || !gt_tracee_read_cpu(tid, &fault.cpu, false))
		return;
	fault.instruction = gt_instruction_at_pc(&fault.cpu, &memory);
	observe(traps, tid, fault, NULL);
}
