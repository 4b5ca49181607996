#include "alignment/log/oops.h"

#include <stdlib.h>

#include "common/base/text.h"

enum {
	BEFORE_BYTES = 4 << 10,
	AFTER_BYTES = 32 << 10, /**< The list of modules comes before the PC, and can be long. */
};

static uint64_t number_in(const char *text, const char *pattern)
{
	g_autofree char *digits = gt_text_capture(text, pattern);
	return digits ? strtoull(digits, NULL, 16) : 0;
}

static void read_place(const char *report, struct gt_log_event *event)
{
	g_autofree char *place = gt_text_capture(report, "(?:\\bpc : |PC is at )([\\w.]+\\+0x.*)");
	g_autofree char *opcode = gt_text_capture(report, "Code: [\\s0-9a-f]*\\(([0-9a-f]{8})\\)");
	event->is_in_kernel = true;
	event->opcode = opcode ? (uint32_t)strtoul(opcode, NULL, 16) : event->opcode;
	if (!event->process)
		event->process = gt_text_capture(report, " Comm: (\\S+)");
	if (!place || event->frames)
		return;
	char *module = gt_text_capture(place, "^\\S+ \\[(\\w+)");
	gt_log_event_add_frame(event, (struct gt_log_frame){ module ? module : g_strdup("kernel"),
							     gt_text_capture(place, "^([\\w.]+)"),
							     number_in(place, "\\+0x([0-9a-f]+)"),
							     .is_in_function = true });
}

void gt_oops_read(const char *text, size_t size, struct gt_log_event *event)
{
	g_autofree char *report = g_strndup(text, size);
	if (strstr(report, "Internal error: : "))
		read_place(report, event);
}

void gt_oops_events(const GString *text, gt_log_reader found, void *data)
{
	if (!strstr(text->str, "ESR = 0x") && !strstr(text->str, "Internal error: "))
		return;
	g_autoptr(GRegex) regex = g_regex_new(
		"(?:\\bESR = 0x|Internal error: (?:Oops)?: )0*(9[67][0-9a-f]{4}[26ae]1)\\b",
		G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	int from = 0, start, end;
	while (g_regex_match_full(regex, text->str, (gssize)text->len, from, 0, &match, NULL)) {
		g_match_info_fetch_pos(match, 1, &start, &end);
		g_clear_pointer(&match, g_match_info_free);
		int first = MAX(from, start - BEFORE_BYTES);
		g_autofree char *before = g_strndup(text->str + first, (size_t)(start - first));
		g_autofree char *after = g_strndup(text->str + end, AFTER_BYTES);
		// The syndrome may be printed twice, but only before the registers.
		char *registers = strstr(after, "pc : "), *old = strstr(after, "PC is at ");
		registers = old && (!registers || old < registers) ? old : registers;
		char *next = registers ? strstr(registers, "Internal error:") : NULL;
		if (next)
			*next = '\0';
		struct gt_log_event event = {
			.lines = GT_LINE_ARM64,
			.address = number_in(before,
					     "(?s).*(?:virtual address |\\) at 0x)([0-9a-f]{16})"),
			.knows_direction = true,
			.writes = strtoul(text->str + start, NULL, 16) >> 6 & 1,
			.knows_isa = true,
			.isa = GT_ISA_A64,
		};
		read_place(after, &event);
		found(&event, data);
		gt_log_event_clear(&event);
		from = end + (int)(registers ? (size_t)(registers - after) : strlen(after));
	}
}
