#include "alignment/run/handler_run.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>

#include "alignment/handler/spool.h"
#include "alignment/observe.h"
#include "alignment/run/command.h"
#include "common/base/child.h"

#define POLL_NS (200 * GT_MILLISECOND)

static bool read_counts(int counts, struct gt_spool *spool, size_t size)
{
	return pread(counts, spool, size, 0) == (ssize_t)size;
}

static bool run_on_our_terminal(struct gt_handler_request *preload, int counts,
				struct gt_spool *spool, GError **error)
{
	struct gt_survey *survey = preload->survey;
	g_auto(gt_signal_waiter) waiter;
	gt_signal_waiter_init(&waiter, preload->options->limit_ns);
	struct gt_held_child child;
	if (!gt_held_child_fork(&child, &waiter, preload->launch, error))
		return false;
	gt_held_child_release(&child);
	// After the first site, the command has one more period to die of it.
	for (bool is_stopping = false; waitpid(child.pid, &survey->wait_status, WNOHANG) == 0;) {
		if (survey->timed_out || is_stopping)
			kill(child.pid, SIGKILL);
		is_stopping = read_counts(counts, spool, offsetof(struct gt_spool, slots)) &&
			      spool->stopping;
		survey->timed_out |= gt_signal_waiter_wait(&waiter, POLL_NS, child.pid) ==
				     GT_SIGNAL_EVENT_DEADLINE;
	}
	return gt_held_child_finish(&child, error);
}

static bool run_captured(struct gt_handler_request *preload, GError **error)
{
	int64_t limit_ns = preload->options->limit_ns;
	g_auto(gt_child) child = { 0 };
	if (!gt_launch_run(preload->launch, limit_ns ? limit_ns : INT64_MAX / 2, &child, error))
		return false;
	preload->survey->wait_status = child.status;
	preload->survey->timed_out = child.timed_out;
	preload->survey->output = g_steal_pointer(&child.output);
	return true;
}

static char *read_spooled(const char *directory, unsigned slot, const char *suffix, gsize *size)
{
	g_autofree char *path = g_strdup_printf("%s/%04x.%s", directory, slot, suffix);
	char *contents = NULL;
	g_file_get_contents(path, &contents, size, NULL);
	return contents;
}

/* The program could have overwritten the record, so the instruction is decoded again. */
static struct gt_instruction instruction_of(const struct gt_spool_record *record)
{
	struct gt_instruction instruction =
		gt_instruction_decode(MIN(record->isa, GT_ISA_A64), record->opcode);
	if (record->form == GT_FORM_UNKNOWN || record->form == GT_FORM_STACK) {
		instruction.form = record->form;
		instruction.required = record->required;
	}
	return instruction;
}

/** Consecutive slots mostly have the same maps, and opening their files again is slow. */
struct reader {
	const char *directory;
	char *maps;
	struct gt_target *target;
};

static bool read_slot(struct gt_survey *survey, struct reader *reader, unsigned index,
		      const struct gt_spool_slot *slot)
{
	gsize size = 0;
	struct gt_spool_record record;
	g_autofree char *contents = read_spooled(reader->directory, index, "fault", &size);
	g_autofree char *maps = read_spooled(reader->directory, index, "maps", NULL);
	if (!contents || size < sizeof record)
		return false;
	memcpy(&record, contents, sizeof record);
	g_autofree char *process = g_strndup(record.process, sizeof record.process);
	struct gt_fault fault = { record.cpu,
				  instruction_of(&record),
				  record.address,
				  (int)record.pid,
				  process,
				  (uint8_t *)contents + sizeof record,
				  size - sizeof record };
	const struct gt_processor *processor = gt_arm_cpu_processor(&fault.cpu);
	if (!reader->target || reader->target->processor != processor ||
	    g_strcmp0(maps, reader->maps) != 0) {
		gt_target_free(reader->target);
		reader->target = gt_target_from_maps(maps, processor);
		g_free(reader->maps);
		reader->maps = g_steal_pointer(&maps);
	}
	if (record.signal == SIGILL) {
		gt_survey_observe_illegal(survey, reader->target, &fault);
		return true;
	}
	struct gt_site *site = gt_survey_observe(survey, reader->target, &fault);
	if (site)
		gt_site_count(site, MAX(slot->hits, 1),
			      CLAMP(slot->outcome, GT_OUTCOME_EMULATED, GT_OUTCOME_SIGNALLED));
	return true;
}

static void strip_root(char *path, const char *root)
{
	size_t length = strlen(root);
	if (path && strncmp(path, root, length) == 0 && path[length] == '/')
		memmove(path, path + length, strlen(path + length) + 1);
}

static void name_within_root(struct gt_site *site, const char *root)
{
	if (!site || !root)
		return;
	strip_root(site->region_name, root);
	gt_each(struct gt_place, place, site->stack)
		strip_root(place->module, root);
}

static void read_spool(struct gt_handler_request *preload, const char *directory,
		       const struct gt_spool *spool)
{
	struct gt_survey *survey = preload->survey;
	struct reader reader = { directory, NULL, NULL };
	bool is_whole = !spool->dropped;
	for (unsigned i = 0; i < MIN(spool->used, GT_MAX_SPOOLED_SITES); i++)
		is_whole &= read_slot(survey, &reader, i, &spool->slots[i]);
	gt_target_free(reader.target);
	g_free(reader.maps);
	gt_each(struct gt_site, site, survey->sites)
		name_within_root(site, preload->root);
	name_within_root(survey->illegal, preload->root);

	preload->saw_32_bits = spool->programs_of_32_bits;
	if (!is_whole)
		gt_gap_add(survey->gaps, "further sites",
			   "there were too many, or a process could not write to aligntrap's "
			   "temporary directory",
			   "fix those that are listed and look again");
	if (!spool->programs)
		gt_gap_add(
			survey->gaps, "the program's unaligned accesses",
			"it did not load aligntrap's handler: it is linked statically, is set-uid, "
			"or failed to start",
			"link it dynamically, or run aligntrap on an ARM kernel that allows "
			"ptrace");
	else if (spool->starts >= spool->programs)
		gt_gap_add(survey->gaps, "the accesses of programs that it started",
			   preload->is_emulated
				   ? "qemu-user hands exec to this machine, outside the emulation"
				   : "they are linked statically, are set-uid, or lost LD_PRELOAD",
			   "run each of them under aligntrap itself");
}

bool gt_handler_run(struct gt_handler_request *preload, GError **error)
{
	const struct gt_trap_options *options = preload->options;
	g_autoptr(gt_scratch) scratch = gt_scratch_new(error);
	if (!scratch)
		return false;
	g_autofree struct gt_spool *spool = g_new0(struct gt_spool, 1);
	spool->first = options->first;
	spool->override_handler = options->override_handler;
	spool->max_hits =
		options->max_hits ? (uint32_t)MAX(options->max_hits, 0) : GT_SPOOL_DEFAULT_HITS;
	spool->is_emulated = preload->is_emulated;
	g_autofree char *path = g_build_filename(scratch->path, GT_SPOOL_COUNTS, NULL);
	gt_autofd int counts = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (counts < 0 || write(counts, spool, sizeof *spool) != sizeof *spool)
		return gt_fail(error, GT_ERROR_IO, "cannot write %s: %s", path, g_strerror(errno));

	char ***environment = &preload->launch->environment;
	*environment = g_environ_setenv(*environment, GT_SPOOL_VARIABLE, scratch->path, TRUE);
	if (preload->root && preload->launch->warning)
		gt_gap_add(preload->survey->gaps, "whether the program found the image's files",
			   preload->launch->warning, "run it where seccomp filters are allowed");
	if (options->captures_output ? !run_captured(preload, error)
				     : !run_on_our_terminal(preload, counts, spool, error))
		return false;
	if (!read_counts(counts, spool, sizeof *spool))
		return gt_fail(error, GT_ERROR_IO, "%s was cut short while the command ran", path);
	read_spool(preload, scratch->path, spool);
	return true;
}
