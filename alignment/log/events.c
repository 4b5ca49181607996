#include "alignment/log/events.h"

#include <string.h>

#include "alignment/limits.h"
#include "alignment/log/oops.h"
#include "common/base/paste_search.h"

enum {
	FSR_WRITE_BIT = 11,
	ESR_WRITE_BIT = 6,
	ESR_PC_ALIGNMENT = 0x22,
	ESR_DATA_ABORT = 0x24,
	ESR_STACK_ALIGNMENT = 0x26,
	ESR_ALIGNMENT_STATUS = 0x21,
	DETAIL_BYTES = 16 << 10,
	NAME_BYTES = 15,
	PID_BYTES = 12,
};

/** The details that may follow the first line of an event, before the next event starts. */
enum detail {
	MODULE,
	STATE,
	PC,
	OLD_PC,
	SP,
	REGISTER,
	THREAD,
	FRAME,
	TOP_FRAME,
	ANDROID_PC,
	DETAILS
};

static const char *const detail_formats[DETAILS] = {
	[MODULE] = "in %w[%x+%x]",    [STATE] = "pstate: %8x",	 [PC] = "pc : %16x",
	[OLD_PC] = "pc : [<%16x>]",   [SP] = "sp : %16x",	 [REGISTER] = "x%d : %16x",
	[THREAD] = "in tid %d (%s)",  [FRAME] = "#%d pc %x /%w", [TOP_FRAME] = "#00 pc %x <",
	[ANDROID_PC] = "pc %16x pst",
};

struct parser {
	const GString *text;
	struct gt_paste_search *details[DETAILS];
	const char *line_start, *details_end; /**< The text that may tell of this event. */
	struct gt_log_event event;
	unsigned garbled;
	gt_log_reader found;
	void *data;
};

static void finish_event(struct parser *parser)
{
	struct gt_log_event *event = &parser->event;
	if (event->lines)
		parser->found(event, parser->data);
	gt_log_event_clear(event);
}

/* The event that a line of this kind belongs to. Lines come in the order of their kinds. */
static struct gt_log_event *event_for(struct parser *parser, enum gt_log_line line, bool matches)
{
	bool is_repeat = line == GT_LINE_ANDROID && !parser->event.frames;
	if (!matches || (parser->event.lines >= line && !is_repeat))
		finish_event(parser);
	parser->event.lines |= line;
	return &parser->event;
}

static bool find_detail(const struct parser *parser, enum detail detail, const char *from,
			struct gt_match *match)
{
	return gt_paste_search_find(parser->details[detail], from, parser->details_end, match) !=
	       GT_ABSENT;
}

static uint64_t detail_number(const struct parser *parser, enum detail detail)
{
	struct gt_match match;
	return find_detail(parser, detail, parser->line_start, &match)
		       ? gt_match_number(&match, 1, 16)
		       : 0;
}

static void set_opcode(struct gt_log_event *event, const struct gt_match *match, int field)
{
	size_t digits = 0;
	for (const char *at = match->fields[field].start; at < match->fields[field].end; at++)
		digits += *at != '\n';
	event->opcode = (uint32_t)gt_match_number(match, field, 16);
	event->is_narrow = digits <= 4;
}

static void set_direction(struct gt_log_event *event, uint64_t status, int bit)
{
	event->knows_direction = true;
	event->writes = status >> bit & 1;
}

static void on_warning(struct parser *parser, const struct gt_match *match)
{
	struct gt_log_event *event = event_for(parser, GT_LINE_WARNING, false);
	event->process = gt_match_text(match, 1);
	event->pid = (int64_t)gt_match_number(match, 2, 10);
	event->pc = gt_match_number(match, 3, 16);
	set_opcode(event, match, 4);
	event->address = gt_match_number(match, 5, 16);
	set_direction(event, gt_match_number(match, 6, 16), FSR_WRITE_BIT);
}

static void on_not_handled(struct parser *parser, const struct gt_match *match)
{
	uint64_t pc = gt_match_number(match, 2, 16);
	struct gt_log_event *event = event_for(parser, GT_LINE_NOT_HANDLED, parser->event.pc == pc);
	event->pc = pc;
	set_opcode(event, match, 1);
}

static struct gt_log_event *event_at(struct parser *parser, enum gt_log_line line, uint64_t address)
{
	uint64_t known = parser->event.address;
	struct gt_log_event *event = event_for(parser, line, !known || known == address);
	event->address = address;
	return event;
}

static void on_unhandled_fault(struct parser *parser, const struct gt_match *match)
{
	struct gt_log_event *event =
		event_at(parser, GT_LINE_UNHANDLED_FAULT, gt_match_number(match, 2, 16));
	set_direction(event, gt_match_number(match, 1, 16), FSR_WRITE_BIT);
	gt_oops_read(parser->line_start, (size_t)(parser->details_end - parser->line_start), event);
}

static void read_registers(const struct parser *parser, struct gt_log_event *event)
{
	struct gt_arm_cpu *cpu = &event->cpu;
	struct gt_match match;
	if (!find_detail(parser, STATE, parser->line_start, &match))
		return;
	cpu->status = (uint32_t)gt_match_number(&match, 1, 16);
	cpu->is_64_bit = !gt_bit(cpu->status, 4);
	event->knows_isa = true;
	event->isa = cpu->status & GT_STATUS_THUMB ? GT_ISA_THUMB : GT_ISA_ARM;
	event->isa = cpu->is_64_bit ? GT_ISA_A64 : event->isa;
	event->pc = detail_number(parser, PC);
	cpu->pc = event->pc = event->pc ? event->pc : detail_number(parser, OLD_PC);
	int sp = cpu->is_64_bit ? GT_A64_SP : GT_ARM_SP;
	cpu->r[sp] = detail_number(parser, SP);
	event->known_registers = (uint32_t)(cpu->r[sp] != 0) << sp;

	for (const char *from = parser->line_start; find_detail(parser, REGISTER, from, &match);
	     from = match.fields[0].end) {
		uint64_t number = gt_match_number(&match, 1, 10);
		if (number >= (uint64_t)sp || event->known_registers >> number & 1)
			continue;
		cpu->r[number] = gt_match_number(&match, 2, 16);
		event->known_registers |= 1U << number;
	}
}

/* Reads the "name[pid" that stands before the line's first words, after any prefix. */
static void read_task(const struct parser *parser, struct gt_log_event *event)
{
	const char *top = parser->text->str, *digits = parser->line_start;
	while (digits > top && parser->line_start - digits < PID_BYTES &&
	       (g_ascii_isdigit(digits[-1]) || digits[-1] == '\n'))
		digits--;
	if (digits == top || digits[-1] != '[')
		return;
	const char *end = digits - 1, *name = end;
	while (name > top && end - name < NAME_BYTES && !g_ascii_isspace(name[-1]))
		name--;
	event->process = g_strndup(name, (size_t)(end - name));
	const struct gt_match pid = { .fields = { { digits, parser->line_start } } };
	event->pid = (int64_t)gt_match_number(&pid, 0, 10);
}

static struct gt_log_event *start_arm64_event(struct parser *parser)
{
	struct gt_log_event *event = event_for(parser, GT_LINE_ARM64, false);
	read_task(parser, event);
	struct gt_match module;
	if (find_detail(parser, MODULE, parser->line_start, &module)) {
		event->module = gt_match_text(&module, 1);
		event->module_start = gt_match_number(&module, 2, 16);
	}
	read_registers(parser, event);
	return event;
}

static void on_exception(struct parser *parser, const struct gt_match *match)
{
	uint32_t syndrome = (uint32_t)gt_match_number(match, 1, 16), class = syndrome >> 26;
	if (class == ESR_STACK_ALIGNMENT)
		start_arm64_event(parser)->is_stack_fault = true;
	else if (class == ESR_PC_ALIGNMENT)
		start_arm64_event(parser)->is_wild_jump = true;
	else if (class == ESR_DATA_ABORT && gt_bits(syndrome, 5, 0) == ESR_ALIGNMENT_STATUS)
		set_direction(start_arm64_event(parser), syndrome, ESR_WRITE_BIT);
}

static void on_old_exception(struct parser *parser, const struct gt_match *match)
{
	struct gt_log_event *event = start_arm64_event(parser);
	event->address = gt_match_number(match, 1, 16);
	set_direction(event, gt_match_number(match, 2, 16), ESR_WRITE_BIT);
}

static void on_old_stack_fault(struct parser *parser, const struct gt_match *match)
{
	(void)match;
	start_arm64_event(parser)->is_stack_fault = true;
}

static void on_old_wild_jump(struct parser *parser, const struct gt_match *match)
{
	(void)match;
	start_arm64_event(parser)->is_wild_jump = true;
}

/* "(function+12)" follows the path, perhaps after "(offset 0x1000)" and before "(BuildId: ...)". */
static char *function_after(const struct gt_match *match)
{
	const char *rest = match->fields[0].end;
	g_autofree char *line = g_strndup(rest, strcspn(rest, "\n"));
	char *open = strchr(line, '('), *plus = strrchr(line, '+');
	if (open && g_str_has_prefix(open, "(offset "))
		open = strchr(open + 1, '(');
	return open && plus > open ? g_strndup(open + 1, (size_t)(plus - open - 1)) : NULL;
}

static void read_backtrace(const struct parser *parser, struct gt_log_event *event)
{
	struct gt_match match;
	bool has_frame = find_detail(parser, FRAME, parser->line_start, &match);
	// A PC that is in no file is printed whole, and has no path after it.
	bool is_in_file = has_frame && gt_match_number(&match, 1, 10) == 0;
	uint64_t pc = is_in_file ? 0 : detail_number(parser, TOP_FRAME);
	pc = pc || is_in_file ? pc : detail_number(parser, ANDROID_PC);
	if (pc)
		gt_log_event_add_frame(event, (struct gt_log_frame){ .offset = event->pc = pc });
	// An A64 instruction is at a multiple of 4, and the top byte of an address is only a tag.
	event->is_wild_jump =
		(pc && pc << 8 == event->address << 8) ||
		(is_in_file && event->address > UINT32_MAX && gt_match_number(&match, 2, 16) % 4);
	for (unsigned count = pc != 0;
	     has_frame && count < GT_MAX_SITE_FRAMES && gt_match_number(&match, 1, 10) == count;
	     has_frame = find_detail(parser, FRAME, match.fields[0].end, &match), count++) {
		g_autofree char *path = gt_match_text(&match, 3);
		struct gt_log_frame frame = { g_strconcat("/", path, NULL), function_after(&match),
					      gt_match_number(&match, 2, 16) };
		gt_log_event_add_frame(event, frame);
	}
}

static void on_android_signal(struct parser *parser, const struct gt_match *match)
{
	struct gt_log_event *event =
		event_at(parser, GT_LINE_ANDROID, gt_match_number(match, 1, 16));
	struct gt_match thread;
	if (!event->process && find_detail(parser, THREAD, parser->line_start, &thread)) {
		event->pid = (int64_t)gt_match_number(&thread, 1, 10);
		event->process = gt_match_text(&thread, 2);
	}
	read_backtrace(parser, event);
}

static void on_garbled(struct parser *parser, const struct gt_match *match)
{
	(void)match;
	parser->garbled++;
}

/* If several formats match at one place, the first wins. One with no reader only ends an event. */
static const struct {
	const char *format;
	void (*read)(struct parser *parser, const struct gt_match *match);
} first_lines[] = {
	{ "Alignment trap: not handling instruction %x at [<%8x>]", on_not_handled },
	{ "Alignment trap: %s (%d) PC=0x%8x Instr=0x%x Address=0x%8x FSR 0x%3x", on_warning },
	{ "Alignment trap:", on_garbled },
	{ "Unhandled fault: alignment %* (0x%3x) at 0x%8x", on_unhandled_fault },
	{ "Unhandled fault: alignment fault (0x%8x)", NULL },
	{ "Unhandled fault: alignment", on_garbled },
	{ "]: unhandled exception: %*ESR 0x%x,", on_exception },
	{ "]: unhandled alignment fault (7) at 0x%x, esr 0x%8x", on_old_exception },
	{ "]: SP Alignment exception", on_old_stack_fault },
	{ "]: PC Alignment exception", on_old_wild_jump },
	{ "]: unhandled", NULL },
	{ "signal 7 (SIGBUS), code 1 (BUS_ADRALN), fault addr 0x%x in tid", on_android_signal },
	{ "signal 7 (SIGBUS), code 1 (BUS_ADRALN), fault addr 0x%x", on_android_signal },
	{ "signal 7 (SIGBUS), code 1 (BUS_ADRALN), fault addr %x", on_android_signal },
	{ "signal 7 (SIGBUS), code 1, fault addr 0x%x", on_android_signal },
	{ "signal %d (SIG", NULL },
};

enum {
	KINDS = G_N_ELEMENTS(first_lines)
};

unsigned gt_log_events(const GString *text, gt_log_reader found, void *data)
{
	struct parser parser = { .text = text, .found = found, .data = data };
	const char *formats[KINDS], *end = text->str + text->len;
	for (size_t i = 0; i < KINDS; i++)
		formats[i] = first_lines[i].format;
	g_autoptr(gt_paste_search) search = gt_paste_search_new(formats, KINDS);
	for (size_t i = 0; i < DETAILS; i++)
		parser.details[i] = gt_paste_search_new(&detail_formats[i], 1);

	struct gt_match next;
	for (int kind = gt_paste_search_find(search, text->str, end, &next), next_kind;
	     kind != GT_ABSENT; kind = next_kind) {
		// The search moves on first, to tell where this line's details end.
		const struct gt_match line = next;
		parser.line_start = line.fields[0].start;
		next_kind = gt_paste_search_find(search, parser.line_start + 1, end, &next);
		const char *limit = next_kind == GT_ABSENT ? end : next.fields[0].start;
		parser.details_end =
			parser.line_start + MIN(limit - parser.line_start, DETAIL_BYTES);
		// A line that was cut short can match by running on into the next of its kind.
		if (next_kind == kind && limit < line.fields[0].end)
			parser.garbled += first_lines[kind].read != NULL;
		else if (first_lines[kind].read)
			first_lines[kind].read(&parser, &line);
	}
	finish_event(&parser);
	gt_oops_events(text, found, data);
	for (size_t i = 0; i < DETAILS; i++)
		gt_paste_search_free(parser.details[i]);
	return parser.garbled;
}
