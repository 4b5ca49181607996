#include "alignment/log/events.h"

#include <string.h>

#include "alignment/limits.h"
#include "alignment/log/oops.h"
#include "common/base/paste.h"

enum {
	FSR_WRITE_BIT = 11,
	ESR_WRITE_BIT = 6,
	ESR_PC_ALIGNMENT = 0x22,
	ESR_DATA_ABORT = 0x24,
	ESR_STACK_ALIGNMENT = 0x26,
	ESR_ALIGNMENT_STATUS = 0x21,
	DETAIL_BYTES = 16 << 10,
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
	[MODULE] = " in %w[%x+%x]",   [STATE] = "pstate: %8x",	 [PC] = "pc : %16x",
	[OLD_PC] = "pc : [<%16x>]",   [SP] = "sp : %16x",	 [REGISTER] = "x%d : %16x",
	[THREAD] = "in tid %d (%s)",  [FRAME] = "#%d pc %x /%w", [TOP_FRAME] = "#00 pc %x <",
	[ANDROID_PC] = "pc %16x pst",
};

struct parser {
	const GString *text;
	GRegex *details[DETAILS];
	size_t line_start, next_line; /**< Offsets of this event's first line and of the next's. */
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

static GMatchInfo *find_detail(const struct parser *parser, enum detail detail)
{
	GMatchInfo *match = NULL;
	size_t size = MIN(parser->next_line - parser->line_start, DETAIL_BYTES);
	g_regex_match_full(parser->details[detail], parser->text->str + parser->line_start,
			   (gssize)size, 0, 0, &match, NULL);
	return match;
}

static uint64_t detail_number(const struct parser *parser, enum detail detail)
{
	g_autoptr(GMatchInfo) match = find_detail(parser, detail);
	return g_match_info_matches(match) ? gt_match_number(match, 1, 16) : 0;
}

static void set_opcode(struct gt_log_event *event, const GMatchInfo *match, int field)
{
	g_autofree char *digits = gt_match_text(match, field);
	event->opcode = (uint32_t)gt_match_number(match, field, 16);
	event->is_narrow = strlen(digits) <= 4;
}

static void set_direction(struct gt_log_event *event, uint64_t status, int bit)
{
	event->knows_direction = true;
	event->writes = status >> bit & 1;
}

static void on_warning(struct parser *parser, const GMatchInfo *match)
{
	struct gt_log_event *event = event_for(parser, GT_LINE_WARNING, false);
	event->process = gt_match_text(match, 1);
	event->pid = (int64_t)gt_match_number(match, 2, 10);
	event->pc = gt_match_number(match, 3, 16);
	set_opcode(event, match, 4);
	event->address = gt_match_number(match, 5, 16);
	set_direction(event, gt_match_number(match, 6, 16), FSR_WRITE_BIT);
}

static void on_not_handled(struct parser *parser, const GMatchInfo *match)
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

static void on_unhandled_fault(struct parser *parser, const GMatchInfo *match)
{
	struct gt_log_event *event =
		event_at(parser, GT_LINE_UNHANDLED_FAULT, gt_match_number(match, 2, 16));
	set_direction(event, gt_match_number(match, 1, 16), FSR_WRITE_BIT);
	gt_oops_read(parser->text->str + parser->line_start,
		     MIN(parser->next_line - parser->line_start, DETAIL_BYTES), event);
}

static void read_registers(const struct parser *parser, struct gt_log_event *event)
{
	struct gt_arm_cpu *cpu = &event->cpu;
	g_autoptr(GMatchInfo) state = find_detail(parser, STATE);
	if (!g_match_info_matches(state))
		return;
	cpu->status = (uint32_t)gt_match_number(state, 1, 16);
	cpu->is_64_bit = !gt_bit(cpu->status, 4);
	event->knows_isa = true;
	event->isa = cpu->status & GT_STATUS_THUMB ? GT_ISA_THUMB : GT_ISA_ARM;
	event->isa = cpu->is_64_bit ? GT_ISA_A64 : event->isa;
	event->pc = detail_number(parser, PC);
	cpu->pc = event->pc = event->pc ? event->pc : detail_number(parser, OLD_PC);
	int sp = cpu->is_64_bit ? GT_A64_SP : GT_ARM_SP;
	cpu->r[sp] = detail_number(parser, SP);
	event->known_registers = (uint32_t)(cpu->r[sp] != 0) << sp;

	g_autoptr(GMatchInfo) match = find_detail(parser, REGISTER);
	for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
		uint64_t number = gt_match_number(match, 1, 10);
		if (number >= (uint64_t)sp || event->known_registers >> number & 1)
			continue;
		cpu->r[number] = gt_match_number(match, 2, 16);
		event->known_registers |= 1U << number;
	}
}

/* The line starts "name[pid]:", after any prefix. */
static struct gt_log_event *start_arm64_event(struct parser *parser, const GMatchInfo *match)
{
	struct gt_log_event *event = event_for(parser, GT_LINE_ARM64, false);
	const char *end = parser->text->str + parser->line_start, *name = end;
	while (name > parser->text->str && end - name < 15 && !g_ascii_isspace(name[-1]))
		name--;
	event->process = g_strndup(name, (size_t)(end - name));
	event->pid = (int64_t)gt_match_number(match, 1, 10);
	g_autoptr(GMatchInfo) module = find_detail(parser, MODULE);
	if (g_match_info_matches(module)) {
		event->module = gt_match_text(module, 1);
		event->module_start = gt_match_number(module, 2, 16);
	}
	read_registers(parser, event);
	return event;
}

static void on_exception(struct parser *parser, const GMatchInfo *match)
{
	uint32_t syndrome = (uint32_t)gt_match_number(match, 2, 16), class = syndrome >> 26;
	if (class == ESR_STACK_ALIGNMENT)
		start_arm64_event(parser, match)->is_stack_fault = true;
	else if (class == ESR_PC_ALIGNMENT)
		start_arm64_event(parser, match)->is_wild_jump = true;
	else if (class == ESR_DATA_ABORT && gt_bits(syndrome, 5, 0) == ESR_ALIGNMENT_STATUS)
		set_direction(start_arm64_event(parser, match), syndrome, ESR_WRITE_BIT);
}

static void on_old_exception(struct parser *parser, const GMatchInfo *match)
{
	struct gt_log_event *event = start_arm64_event(parser, match);
	event->address = gt_match_number(match, 2, 16);
	set_direction(event, gt_match_number(match, 3, 16), ESR_WRITE_BIT);
}

static void on_old_stack_fault(struct parser *parser, const GMatchInfo *match)
{
	start_arm64_event(parser, match)->is_stack_fault = true;
}

static void on_old_wild_jump(struct parser *parser, const GMatchInfo *match)
{
	start_arm64_event(parser, match)->is_wild_jump = true;
}

/* "(function+12)" follows the path, perhaps after "(offset 0x1000)" and before "(BuildId: ...)". */
static char *function_after(const GMatchInfo *match)
{
	int end;
	g_match_info_fetch_pos(match, 0, NULL, &end);
	const char *rest = g_match_info_get_string(match) + end;
	g_autofree char *line = g_strndup(rest, strcspn(rest, "\n"));
	char *open = strchr(line, '('), *plus = strrchr(line, '+');
	if (open && g_str_has_prefix(open, "(offset "))
		open = strchr(open + 1, '(');
	return open && plus > open ? g_strndup(open + 1, (size_t)(plus - open - 1)) : NULL;
}

static void read_backtrace(const struct parser *parser, struct gt_log_event *event)
{
	g_autoptr(GMatchInfo) match = find_detail(parser, FRAME);
	// A PC that is in no file is printed whole, and has no path after it.
	bool is_in_file = g_match_info_matches(match) && gt_match_number(match, 1, 10) == 0;
	uint64_t pc = is_in_file ? 0 : detail_number(parser, TOP_FRAME);
	pc = pc || is_in_file ? pc : detail_number(parser, ANDROID_PC);
	if (pc)
		gt_log_event_add_frame(event, (struct gt_log_frame){ .offset = event->pc = pc });
	// An A64 instruction is at a multiple of 4, and the top byte of an address is only a tag.
	event->is_wild_jump =
		(pc && pc << 8 == event->address << 8) ||
		(is_in_file && event->address > UINT32_MAX && gt_match_number(match, 2, 16) % 4);
	for (unsigned count = pc != 0; g_match_info_matches(match) && count < GT_MAX_SITE_FRAMES &&
				       gt_match_number(match, 1, 10) == count;
	     g_match_info_next(match, NULL), count++) {
		g_autofree char *path = gt_match_text(match, 3);
		struct gt_log_frame frame = { g_strconcat("/", path, NULL), function_after(match),
					      gt_match_number(match, 2, 16) };
		gt_log_event_add_frame(event, frame);
	}
}

static void on_android_signal(struct parser *parser, const GMatchInfo *match)
{
	struct gt_log_event *event =
		event_at(parser, GT_LINE_ANDROID, gt_match_number(match, 1, 16));
	g_autoptr(GMatchInfo) thread = find_detail(parser, THREAD);
	if (!event->process && g_match_info_matches(thread)) {
		event->pid = (int64_t)gt_match_number(thread, 1, 10);
		event->process = gt_match_text(thread, 2);
	}
	read_backtrace(parser, event);
}

static void on_garbled(struct parser *parser, const GMatchInfo *match)
{
	(void)match;
	parser->garbled++;
}

/* If several formats match at one place, the first wins. One with no reader only ends an event. */
static const struct {
	const char *format;
	void (*read)(struct parser *parser, const GMatchInfo *match);
} first_lines[] = {
	{ "Alignment trap: not handling instruction %x at [<%8x>]", on_not_handled },
	{ "Alignment trap: %s (%d) PC=0x%8x Instr=0x%x Address=0x%8x FSR 0x%3x", on_warning },
	{ "Alignment trap:", on_garbled },
	{ "Unhandled fault: alignment %* (0x%3x) at 0x%8x", on_unhandled_fault },
	{ "Unhandled fault: alignment fault (0x%8x)", NULL },
	{ "Unhandled fault: alignment", on_garbled },
	{ "[%d]: unhandled exception: %*ESR 0x%x,", on_exception },
	{ "[%d]: unhandled alignment fault (7) at 0x%x, esr 0x%8x", on_old_exception },
	{ "[%d]: SP Alignment exception", on_old_stack_fault },
	{ "[%d]: PC Alignment exception", on_old_wild_jump },
	{ "[%d]: unhandled", NULL },
	{ "signal 7 (SIGBUS), code 1 (BUS_ADRALN), fault addr 0x%x in tid", on_android_signal },
	{ "signal 7 (SIGBUS), code 1 (BUS_ADRALN), fault addr 0x%x", on_android_signal },
	{ "signal 7 (SIGBUS), code 1 (BUS_ADRALN), fault addr %x", on_android_signal },
	{ "signal 7 (SIGBUS), code 1, fault addr 0x%x", on_android_signal },
	{ "signal %d (SIG", NULL },
};

enum {
	KINDS = G_N_ELEMENTS(first_lines)
};

static size_t start_of(const GMatchInfo *match)
{
	int start;
	return g_match_info_matches(match) && g_match_info_fetch_pos(match, 0, &start, NULL)
		       ? (size_t)start
		       : SIZE_MAX;
}

/* Returns where the earliest match starts, and sets @p kind to its index. */
static size_t earliest(GMatchInfo **matches, size_t *kind)
{
	*kind = 0;
	for (size_t i = 1; i < KINDS; i++)
		if (start_of(matches[i]) < start_of(matches[*kind]))
			*kind = i;
	return start_of(matches[*kind]);
}

static void advance(GMatchInfo **matches, size_t past)
{
	for (size_t i = 0; i < KINDS; i++)
		if (start_of(matches[i]) == past)
			g_match_info_next(matches[i], NULL);
}

unsigned gt_log_events(const GString *text, gt_log_reader found, void *data)
{
	struct parser parser = { .text = text, .found = found, .data = data };
	g_autoptr(GPtrArray) patterns =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_regex_unref);
	GMatchInfo *matches[KINDS];
	for (size_t i = 0; i < KINDS; i++) {
		g_ptr_array_add(patterns, gt_paste_regex_new(first_lines[i].format));
		g_regex_match_full(patterns->pdata[i], text->str, (gssize)text->len, 0, 0,
				   &matches[i], NULL);
	}
	for (size_t i = 0; i < DETAILS; i++)
		g_ptr_array_add(patterns,
				parser.details[i] = gt_paste_regex_new(detail_formats[i]));

	size_t kind, next_kind;
	for (size_t start = earliest(matches, &kind); start != SIZE_MAX; kind = next_kind) {
		// The search moves on first, to tell where this line's details end.
		g_autoptr(GMatchInfo) line = NULL;
		g_regex_match_full(patterns->pdata[kind], text->str, (gssize)text->len, (int)start,
				   0, &line, NULL);
		advance(matches, parser.line_start = start);
		start = earliest(matches, &next_kind);
		parser.next_line = MIN(start, text->len);
		if (first_lines[kind].read)
			first_lines[kind].read(&parser, line);
	}
	finish_event(&parser);
	gt_oops_events(text, found, data);
	for (size_t i = 0; i < KINDS; i++)
		g_match_info_free(matches[i]);
	return parser.garbled;
}
