#include "alignment/log/gdb.h"

#include <stdlib.h>

#include "alignment/limits.h"
#include "alignment/log/assembly.h"
#include "common/base/finding.h"
#include "common/base/text.h"

enum {
	STOP_BYTES = 64 << 10,
	MOST_STOPS = 256,
	WIDE_BYTES = 4,
};

static bool matches(const char *text, const char *pattern)
{
	return g_regex_match_simple(pattern, text, G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static uint64_t number_in(const char *text, const char *pattern)
{
	g_autofree char *digits = gt_text_capture(text, pattern);
	return digits ? strtoull(digits, NULL, 16) : 0;
}

/* From `info registers`, or from `p/x $r3` and its answer. */
static void read_registers(const char *stop, struct gt_log_event *event)
{
	g_autoptr(GRegex) regex = g_regex_new("(?|^(\\w{2,3})[ \t]+|\\$(\\w{2,3})\\s*\\n\\$\\d+ = "
					      "(?:\\(.*\\) )?)0x([0-9a-f]+)\\b",
					      G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	for (g_regex_match(regex, stop, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *name = g_match_info_fetch(match, 1),
				*value = g_match_info_fetch(match, 2);
		int number = gt_assembly_register(name, event->cpu.is_64_bit);
		if (number == GT_NO_REGISTER || event->known_registers >> number & 1)
			continue;
		event->cpu.r[number] = strtoull(value, NULL, 16);
		event->known_registers |= 1U << number;
	}
}

static void add_frame(struct gt_log_event *event, const char *line)
{
	g_autofree char *number = gt_text_capture(line, " at \\S+:(\\d+)\\s*$");
	struct gt_log_frame frame = {
		.module = gt_text_capture(line, " from (\\S+)\\s*$"),
		.function = gt_text_capture(line, "^(?:0x\\w+ in )?+([^?].*?) \\("),
		.offset = number_in(line, "^0x(\\w+)"),
		.file = gt_text_capture(line, " at (\\S+):\\d+\\s*$"),
		.line = number ? (int)strtol(number, NULL, 10) : 0,
	};
	gt_log_event_add_frame(event, frame);
}

/* gdb prints the innermost frame when it stops, and `bt` numbers them all. */
static void read_frames(const char *stop, struct gt_log_event *event)
{
	for (unsigned i = 0; i < GT_MAX_SITE_FRAMES; i++) {
		g_autofree char *pattern = g_strdup_printf("^#%u +(.*(?:\\n(?:at|from) .*)?)", i);
		g_autofree char *line = gt_text_capture(stop, pattern);
		if (!line && !i)
			line = gt_text_capture(stop, "\\A.*\\n(?:\\[.*\\n|\\n)*((?:0x\\w+ in "
						     ")?\\S.* \\(.*\\)(?:\\s(?:at|from) \\S+)?)$");
		if (!line)
			return;
		add_frame(event, g_strdelimit(line, "\n", ' '));
	}
}

/* The text of the instruction at @p address, without raw bytes and comments; or NULL. */
static char *assembly_at(const char *stop, uint64_t address)
{
	g_autofree char *pattern =
		g_strdup_printf("^(?:=> *)?0x0*%" G_GINT64_MODIFIER
				"x(?: <.*>)?:\\s+(?:[0-9a-f]{2}(?:[0-9a-f]{2})*[ "
				"\t]+)*([a-z][^;\\n]*?)\\s*(?:;|//|@ |$)",
				address);
	char *text = gt_text_capture(stop, pattern);
	return text ? g_strdelimit(text, "\t", ' ') : NULL;
}

enum fit {
	MISFIT,
	UNPROVEN,
	PROVEN,
};

/* Set the event's instruction and address to those at @p pc, if they could have trapped. */
static enum fit try_instruction(const char *stop, uint64_t pc, struct gt_log_event *event)
{
	g_autofree char *text = assembly_at(stop, pc);
	struct gt_instruction instruction =
		gt_assembly_read(text ? text : "", event->cpu.is_64_bit);
	bool has_base = instruction.base != GT_NO_REGISTER &&
			event->known_registers >> instruction.base & 1;
	uint64_t address = has_base ? event->cpu.r[instruction.base] + (uint64_t)instruction.offset
				    : event->address;
	// A plain access traps so rarely that only the signal's own code shows that it did.
	if (instruction.required <= 1 || (address && address % instruction.required == 0) ||
	    (instruction.form == GT_FORM_SINGLE &&
	     !matches(stop, "si_code = 1\\b|\\.si_code\\s*\\n\\$\\d+ = 1$|/dev/mem")))
		return MISFIT;
	event->instruction = instruction;
	event->address = event->address ? event->address : address;
	event->pc = pc;
	gt_text_replace(&event->assembly, g_steal_pointer(&text));
	return address ? PROVEN : UNPROVEN;
}

static void read_stop(const char *stop, struct gt_log_event *event)
{
	event->cpu.is_64_bit = matches(
		stop,
		"^x\\d+[ \t]+0x|\\[(x\\d+)[\\],]|\\b[xw]\\d+, \\[sp|^(#0 +)?0x[0-9a-f]{16} in ");
	event->isa = event->cpu.is_64_bit ? GT_ISA_A64 : GT_ISA_ARM;
	event->address = number_in(stop, "si_addr(?: = |\\s*\\n\\$\\d+ = (?:\\(.*\\) )?)0x(\\w+)");
	event->pc = number_in(stop, "^=> *0x(\\w+)");
	if (!event->pc)
		event->pc = number_in(stop, "^(?:pc[ \t]+|#0 +)?0x([0-9a-f]+)(?: in |[ \t]+0x)");
	read_registers(stop, event);
	read_frames(stop, event);
}

static bool explain_stop(const char *stop, struct gt_log_event *event, GPtrArray *gaps)
{
	if (matches(stop, "si_code = [2-5]\\b|\\.si_code\\s*\\n\\$\\d+ = [2-5]$"))
		return false;
	read_stop(stop, event);
	uint64_t pc = event->pc;
	event->is_wild_jump =
		pc && (pc == event->address || (event->cpu.is_64_bit && pc % WIDE_BYTES));
	enum fit fit = event->is_wild_jump ? PROVEN : try_instruction(stop, pc, event);
	// In its default mode, a 32-bit kernel leaves the PC after the instruction that trapped.
	if (fit != PROVEN && !event->cpu.is_64_bit) {
		enum fit before = try_instruction(stop, pc - WIDE_BYTES, event);
		fit = MAX(fit, before);
	}
	if (fit != PROVEN)
		gt_gap_add(gaps,
			   fit == UNPROVEN ? "the address" : "the cause of the bus error in gdb",
			   "the session does not show a misaligned access with its register",
			   "add the output of `x/i $pc`, `x/i $pc-4`, `info registers` and `p "
			   "$_siginfo`");
	return fit != MISFIT;
}

void gt_gdb_events(const GString *text, gt_log_reader found, void *data, GPtrArray *gaps)
{
	const char *mark = " signal SIGBUS", *at = text->str;
	for (int i = 0; i < MOST_STOPS && (at = strstr(at, mark)); i++) {
		at += strlen(mark);
		g_autofree char *stop = g_strndup(at, STOP_BYTES);
		char *next = strstr(stop, " signal SIG");
		if (next)
			*next = '\0';
		struct gt_log_event event = { .lines = GT_LINE_GDB, .knows_isa = true };
		// After `continue`, gdb tells of the same signal again, with no frame.
		if (!strstr(stop, "no longer exists") || matches(stop, "0x\\w+")) {
			if (explain_stop(stop, &event, gaps))
				found(&event, data);
		}
		gt_log_event_clear(&event);
	}
}
