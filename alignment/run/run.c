#include "alignment/run/run.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/wait.h>

#include "alignment/causes.h"
#include "alignment/disassemble.h"
#include "alignment/kernel_mode.h"
#include "alignment/run/handler_run.h"
#include "alignment/run/tracer.h"
#include "common/base/child.h"
#include "common/base/text.h"
#include "common/process/arch.h"
#include "common/process/procfs.h"

static struct gt_survey *not_arm(void)
{
	struct gt_survey *survey = gt_survey_new(NULL);
	gt_gap_add(survey->gaps, "which accesses would trap on ARM",
		   "this is not an ARM program, and its processor lets unaligned accesses pass",
		   "build it with UBSan (-fsanitize=alignment), or run an ARM build with --root "
		   "IMAGE");
	return survey;
}

static void add_silent_fixes(struct gt_survey *survey, struct gt_alignment_state before,
			     bool saw_32_bits)
{
	const char *what = "unaligned LDRD, STRD, LDM and STM";
	if (before.mode == GT_ABSENT && saw_32_bits)
		gt_gap_add(
			survey->gaps, what,
			"an arm64 kernel may fix them silently in a 32-bit program",
			"run it on a 32-bit kernel with --trap-all, or emulated with --root IMAGE");
	if (before.mode == GT_ABSENT || (before.mode & ~GT_MODE_WARN) == GT_MODE_SIGNAL)
		return;
	int64_t unseen = gt_alignment_state_read().traps - before.traps;
	gt_each(struct gt_site, site, survey->sites)
		unseen -= site->hits;
	g_autofree char *why =
		g_strdup_printf("the kernel fixes them silently in mode %d of /proc/cpu/alignment; "
				"it counted %" PRId64 " other traps on this machine meanwhile",
				before.mode, MAX(unseen, 0));
	gt_gap_add(survey->gaps, what, why,
		   "run as root with --trap-all, which has every program on the machine get SIGBUS "
		   "for them until aligntrap ends");
}

static void add_early_end(struct gt_survey *survey, const struct gt_trap_options *options)
{
	const char *what = "sites in the rest of the run";
	int status = survey->wait_status;
	if (status == GT_ABSENT || !WIFSIGNALED(status) || WTERMSIG(status) != SIGILL)
		g_clear_pointer(&survey->illegal, gt_site_free);
	if (options->first && survey->sites->len) {
		gt_gap_add(survey->gaps, what, "it was stopped at the first", "leave out --first");
	} else if (survey->timed_out) {
		gt_gap_add(survey->gaps, what, "the time ran out", "allow more time");
	} else if (status != GT_ABSENT && WIFSIGNALED(status)) {
		g_autofree char *end = gt_child_describe_status(status);
		g_autoptr(GString) why = g_string_new(NULL);
		g_string_printf(why, "the program %s", end);
		if (survey->illegal) {
			g_autofree char *text = gt_instruction_text(&survey->illegal->instruction);
			g_autofree char *place = gt_place_text(gt_site_place(survey->illegal));
			g_string_append_printf(why, " at `%s` in %s", text, place);
		}
		gt_gap_add(survey->gaps, what, why->str, "remove that cause and run it again");
	}
}

/* Exactly one of @p trace and @p preload is given, and chooses the method. */
static struct gt_survey *run(struct gt_tracer_request *trace, struct gt_handler_request *preload,
			     const struct gt_trap_options *options, GError **error)
{
	bool is_emulated = preload && preload->is_emulated;
	g_autoptr(gt_strict_mode) strict = NULL;
	if (options->trap_all && !is_emulated && gt_alignment_state_read().mode != GT_ABSENT) {
		strict = gt_strict_mode_new(error);
		if (!strict)
			return NULL;
		if (trace && !trace->words)
			trace->strict = strict;
		else if (!gt_strict_mode_set(strict, true, error))
			return NULL;
	}
	struct gt_alignment_state before = gt_alignment_state_read();
	g_autoptr(gt_survey) survey = gt_survey_new(preload ? "preload" : "ptrace");
	*(preload ? &preload->survey : &trace->survey) = survey;
	if (preload ? !gt_handler_run(preload, error) : !gt_tracer_run(trace, error))
		return NULL;
	add_early_end(survey, options);
	if (!is_emulated && !strict)
		add_silent_fixes(survey, before,
				 preload ? preload->saw_32_bits : trace->saw_32_bits);
	gt_survey_conclude(survey);
	return g_steal_pointer(&survey);
}

/* The processor is EM_NONE for a script. */
static struct gt_machine machine_of(const char *path)
{
	struct gt_elf *file = path ? gt_elf_open(path, NULL) : NULL;
	struct gt_machine machine = file ? gt_elf_machine(file) : (struct gt_machine){ 0 };
	gt_elf_free(file);
	return machine;
}

static bool is_arm(const struct gt_machine *machine)
{
	return machine->processor == EM_ARM || machine->processor == EM_AARCH64;
}

struct gt_survey *gt_survey_guest(const struct gt_guest *guest, const char *const *words,
				  char **environment, const struct gt_trap_options *options,
				  GError **error)
{
	g_auto(GStrv) variables =
		environment ? g_strdupv(environment) : gt_guest_environment(guest->root);
	if (!gt_rootfs_make_private(guest->root, error))
		return NULL;
	struct gt_guest resolved = *guest;
	g_autofree char *program = gt_guest_find_program(resolved.root, *words, variables);
	if (!program && strchr(*words, '/') && g_file_test(*words, G_FILE_TEST_IS_REGULAR))
		resolved.root = gt_rootfs_local();
	g_autofree char *path =
		program ? gt_rootfs_locate(resolved.root, program) : g_strdup(*words);
	struct gt_machine machine = machine_of(path);
	if (machine.processor != EM_NONE && !is_arm(&machine))
		return not_arm();

	const char *root = guest->root->image ? guest->root->directory : NULL;
	const char *prefix = root ? root : g_getenv("QEMU_LD_PREFIX");
	// Where Debian keeps the libraries of its cross compilers.
	g_autofree char *cross = g_strconcat("/usr/", gt_machine_triplet(&machine), NULL);
	// Emulate even a program for our own processor: we may be running under qemu-user
	// ourselves.
	resolved.libraries = prefix ? prefix : cross;
	g_auto(gt_launch) launch = { 0 };
	if (!gt_guest_launch(&resolved, words, variables, GT_HANDLER_LIBRARY, &launch, error))
		return NULL;
	struct gt_handler_request preload = {
		.launch = &launch, .is_emulated = true, .root = root, .options = options
	};
	return run(NULL, &preload, options, error);
}

static struct gt_survey *preload_natively(const char *const *words, char **environment,
					  bool is_script, const struct gt_trap_options *options,
					  GError **error)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	if (is_script)
		gt_strv_add(builder, "/bin/sh", "-c", "exec \"$@\"", "sh");
	gt_strv_add_all(builder, (const char **)words);
	g_auto(GStrv) command = g_strv_builder_end(builder);
	g_auto(gt_launch) launch = { 0 };
	if (!gt_guest_launch(&(struct gt_guest){ .root = gt_rootfs_local() },
			     (const char *const *)command, environment, GT_HANDLER_LIBRARY, &launch,
			     error))
		return NULL;
	struct gt_handler_request preload = { .launch = &launch,
					      .is_emulated = gt_tracer_check() == ENOSYS,
					      .options = options };
	return run(NULL, &preload, options, error);
}

struct gt_survey *gt_survey_command(const char *const *words, char **environment,
				    const struct gt_trap_options *options, GError **error)
{
	g_autofree char *program = gt_guest_find_program(gt_rootfs_local(), *words, environment);
	if (!program) {
		gt_fail(error, GT_ERROR_IO, "cannot run %s: there is no such program", *words);
		return NULL;
	}
	struct gt_machine machine = machine_of(program);
	if (!gt_arch_is_arm() && !is_arm(&machine))
		return not_arm();
	int refusal = gt_arch_is_arm() ? gt_tracer_check() : ENOSYS;
	if (refusal == ENOSYS && machine.processor != EM_NONE)
		return gt_survey_guest(&(struct gt_guest){ .root = gt_rootfs_local() }, words,
				       environment, options, error);
	if (refusal || options->preload)
		return preload_natively(words, environment, machine.processor == EM_NONE, options,
					error);
	return run(&(struct gt_tracer_request){ .words = words,
						.environment = environment,
						.options = options },
		   NULL, options, error);
}

struct gt_survey *gt_survey_process(int pid, const struct gt_trap_options *options, GError **error)
{
	struct gt_proc_stat stat;
	if (!gt_proc_stat(pid, 0, &stat)) {
		gt_fail(error, GT_ERROR_GONE, "there is no process %d", pid);
		return NULL;
	}
	if (!gt_arch_is_arm())
		return not_arm();
	if (gt_tracer_check() == ENOSYS) {
		gt_fail(error, GT_ERROR_DENIED,
			"cannot attach to process %d: there is no ptrace here, as under qemu-user. "
			"Start the program with aligntrap instead.",
			pid);
		return NULL;
	}
	// The code of a process that we did not start stays as it is, unless the user says
	// otherwise.
	struct gt_trap_options attached = *options;
	attached.max_hits = options->max_hits ? options->max_hits : GT_NEVER_REWRITE;
	return run(&(struct gt_tracer_request){ .pid = pid, .options = &attached }, NULL, options,
		   error);
}
