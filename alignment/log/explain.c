#include "alignment/log/explain.h"

#include <inttypes.h>
#include <string.h>

#include "alignment/log/events.h"
#include "alignment/log/gdb.h"
#include "alignment/log/locate.h"
#include "alignment/observe.h"
#include "common/base/paste.h"
#include "common/base/regex.h"

enum {
	RECENT_SITE_BITS = 8
};

/* A flood of traps comes from a few sites, and writing each one's key would take most of the time.
 */
struct recent_site {
	uint64_t where;
	uint32_t opcode;
	struct gt_site *site;
};

struct explainer {
	struct gt_survey *survey;
	struct gt_locator locator;
	struct gt_site *last; /**< The site of the latest event. */
	struct recent_site recent[1 << RECENT_SITE_BITS];
};

static bool is_plausible(const struct gt_instruction *instruction, const struct gt_log_event *event)
{
	return instruction->form != GT_FORM_UNKNOWN &&
	       (!event->knows_direction || instruction->writes == event->writes);
}

/* A 32-bit kernel does not say whether the code is Thumb, but few opcodes fault as both. */
static void decode(const struct gt_log_event *event, struct gt_site *site)
{
	struct gt_instruction thumb = gt_instruction_decode(GT_ISA_THUMB, event->opcode);
	struct gt_instruction arm = gt_instruction_decode(GT_ISA_ARM, event->opcode);
	bool can_be_arm = !event->is_narrow && event->pc % 4 == 0;
	bool can_be_thumb = event->is_narrow || event->opcode >= 0xe8000000;
	bool is_thumb = can_be_thumb && is_plausible(&thumb, event);
	bool is_arm = can_be_arm && is_plausible(&arm, event);
	site->instruction = is_thumb || !can_be_arm ? thumb : arm;
	site->isa_is_guess = is_thumb && is_arm;
}

/* Without a stack pointer, compare with where 32-bit kernels put the main thread's stack. */
static bool looks_like_stack(const struct gt_site *site)
{
	uint64_t top = site->address >> 24;
	if (site->sp)
		return site->address - site->sp < 64 << 10;
	return top == 0xbe || top == 0x7e || (top == 0xff && site->address < 0xffff0000);
}

static void find_address(const struct gt_log_event *event, struct gt_site *site)
{
	struct gt_instruction *instruction = &site->instruction;
	if (event->is_stack_fault) {
		instruction->form = GT_FORM_STACK;
		instruction->required = 16;
		site->address = site->sp;
	} else if (!site->address && !site->assembly && instruction->form > GT_FORM_SINGLE &&
		   event->known_registers >> instruction->base & 1) {
		site->address = gt_instruction_address(instruction, &event->cpu);
	}
	if (site->address && !site->is_in_kernel && looks_like_stack(site)) {
		site->region = GT_REGION_STACK;
		site->region_is_guess = true;
	}
}

static void describe(struct explainer *explainer, const struct gt_log_event *event,
		     struct gt_site *site)
{
	site->pc = event->pc;
	site->address = event->address;
	site->sp = gt_arm_cpu_sp(&event->cpu);
	site->process = g_strdup(event->process);
	site->pid = event->pid ? event->pid : GT_ABSENT;
	site->instruction.isa = event->isa;
	site->assembly = g_strdup(event->assembly);
	site->is_wild_jump = event->is_wild_jump;
	site->is_in_kernel = event->is_in_kernel;
	if (event->assembly)
		site->instruction = event->instruction;
	else if (event->opcode && event->knows_isa)
		site->instruction = gt_instruction_decode(event->isa, event->opcode);
	else if (event->opcode)
		decode(event, site);
	gt_locator_find_site(&explainer->locator, event, site);
	if (site->is_wild_jump)
		return;
	find_address(event, site);
	if (explainer->locator.maps)
		gt_site_find_region(site, explainer->locator.maps);

	bool is_decoded = (site->instruction.opcode || site->assembly) &&
			  site->instruction.form != GT_FORM_UNKNOWN;
	site->knows_direction = is_decoded || event->knows_direction;
	if (!is_decoded)
		site->instruction.writes = event->writes;
	if (!site->instruction.opcode && !site->assembly && !site->is_in_kernel)
		gt_gap_add(explainer->survey->gaps, "the instruction", "this log does not give it",
			   "name the program or library with --binary, or run it under aligntrap");
}

/* Returns NULL if there are too many sites. */
static struct gt_site *site_of(struct explainer *explainer, const struct gt_log_event *event)
{
	const struct gt_log_frame *top =
		event->frames && event->frames->len ? (void *)event->frames->data : NULL;
	uint64_t where = top && !event->assembly ? top->offset
			 : event->pc		 ? event->pc
						 : event->address;
	struct recent_site *recent =
		&explainer->recent[gt_digest(0, where) >> (64 - RECENT_SITE_BITS)];
	if (!top && recent->site && recent->where == where && recent->opcode == event->opcode)
		return recent->site;
	g_autofree char *key = g_strdup_printf("%" PRIx64 " %x %s %s", where, event->opcode,
					       top && top->module ? top->module : "",
					       top && top->is_in_function ? top->function : "");
	struct gt_site *site = gt_survey_site(explainer->survey, key);
	if (!top)
		*recent = (struct recent_site){ where, event->opcode, site };
	return site;
}

static void on_event(const struct gt_log_event *event, void *data)
{
	struct explainer *explainer = data;
	struct gt_site *site = site_of(explainer, event);
	if (!site)
		return;
	explainer->last = site;
	if (!site->hits)
		describe(explainer, event, site);
	// The kernel gives up on an instruction only if it was set to fix it.
	if (event->lines & GT_LINE_NOT_HANDLED)
		site->kernel_mode = MAX(site->kernel_mode, event->lines & GT_LINE_WARNING ? 3 : 2);
	gt_site_count(site, 1,
		      event->lines == GT_LINE_WARNING ? GT_OUTCOME_LOGGED : GT_OUTCOME_SIGNALLED);
}

/* Each pattern has a pass of its own, because PCRE2 searches far faster for one fixed start. */
static bool tells_of_death(const GString *text)
{
	static const char *const patterns[] = { "Bus error",	   "SIGBUS",
						"status=7/BUS",	   "sig=7\\b(?<!\\wsig=7)",
						"(?i)signal 7\\b", "(?i)exit\\D{1,24}135\\b" };
	for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
		g_autoptr(gt_regex) regex = gt_regex_new(patterns[i], false);
		if (gt_regex_match(regex, text->str, text->len, &(struct gt_match){ 0 }))
			return true;
	}
	return false;
}

/* In mode 5 the kernel logs a trap as it does one that it fixes, and only the shell tells the rest.
 */
static void note_death(const struct explainer *explainer, const GString *text)
{
	gt_each(struct gt_site, site, explainer->survey->sites)
		if (site->outcome == GT_OUTCOME_SIGNALLED)
			return;
	if (explainer->last && tells_of_death(text) && !strstr(text->str, "BUS_ADRERR"))
		explainer->last->outcome = GT_OUTCOME_SIGNALLED;
}

static void add_gaps(struct gt_survey *survey, const GString *text, unsigned garbled)
{
	const char *what = "whether there were alignment traps";
	if (garbled)
		gt_gap_add(survey->gaps, "some of the traps",
			   "their lines are cut short or garbled", "paste whole lines");
	else if (!text->len)
		gt_gap_add(survey->gaps, what, "the log is empty", "read it as root: sudo dmesg");
	else if (!survey->sites->len && !survey->gaps->len &&
		 (strstr(text->str, "Bus error") || strstr(text->str, "SIGBUS")) &&
		 !strstr(text->str, "BUS_ADRERR"))
		gt_gap_add(survey->gaps, what,
			   "the log tells of a bus error but not of its cause, which arm64 kernels "
			   "and mode 4 do not log",
			   "run the program under aligntrap, or set the sysctl "
			   "debug.exception-trace=1");
}

static bool open_files(const struct gt_log_files *files, struct gt_target **maps, GError **error)
{
	for (char *const *path = files->binaries; path && *path; path++) {
		struct gt_elf *file = gt_elf_open(*path, error);
		if (!file)
			return false;
		gt_elf_free(file);
	}
	if (!files->maps)
		return true;
	g_autoptr(GString) text = gt_paste_read(files->maps, error);
	if (!text)
		return false;
	*maps = gt_target_from_maps(text->str, &gt_arm);
	// This machine's files of the same names are not the board's.
	gt_each(struct gt_image, image, (*maps)->images)
		image->opened = true;
	return (*maps)->mappings->len ||
	       gt_fail(error, GT_ERROR_FORMAT, "%s is not a copy of /proc/PID/maps", files->maps);
}

struct gt_survey *gt_survey_log(const char *path, const struct gt_log_files *files, GError **error)
{
	g_autoptr(gt_target) maps = NULL;
	g_autoptr(GString) text =
		open_files(files, &maps, error) ? gt_paste_read(path, error) : NULL;
	if (!text)
		return NULL;
	struct gt_survey *survey = gt_survey_new("log");
	struct explainer explainer = { survey, { files, maps, survey->gaps } };
	unsigned garbled = gt_log_events(text, on_event, &explainer);
	// A kernel's log of the same run is the better witness.
	if (!survey->sites->len)
		gt_gdb_events(text, on_event, &explainer, survey->gaps);
	note_death(&explainer, text);
	add_gaps(survey, text, garbled);
	gt_survey_conclude(survey);
	return survey;
}
