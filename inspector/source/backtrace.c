#include "inspector/source/backtrace.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/input.h"
#include "common/base/paste.h"
#include "common/base/regex.h"
#include "common/base/text.h"
#include "common/freestanding/limits.h"
#include "inspector/frameworks/annotate.h"
#include "inspector/model/reader.h"
#include "inspector/source/backtrace_frames.h"

enum {
	LONGEST_PREFIX = 200, /**< The most that a log may put before gdb's own text. */
	NARROWEST_TERMINAL = 40,
	WIDEST_TERMINAL = 400,
	LONGEST_ENTRY = 64 << 10,
};

/* An entry is a thread's heading or a frame, with the lines that it was wrapped onto. */
struct parser {
	struct gt_process *process;
	struct gt_regex *frame_start, *heading_start, *lwp, *name, *library, *python;
	GString *entry;
	enum {
		NOTHING,
		HEADING,
		FRAME
	} kind;
	size_t width; /**< Where a terminal cut lines; 0 if they break between words. */
	bool was_cut;

	struct gt_thread *thread;
	struct gt_stack *stack;
	bool has_heading;
	int64_t next_frame, first_tid;
	GHashTable *stacks; /**< Maps a stack's functions to its index plus one. */
};

static bool find(struct gt_regex *regex, const char *text, struct gt_match *match)
{
	return gt_regex_match(regex, text, strlen(text), match);
}

static char *captured(struct gt_regex *regex, const char *text)
{
	struct gt_match match;
	return find(regex, text, &match)
		       ? g_strndup(match.fields[1].start,
				   (size_t)(match.fields[1].end - match.fields[1].start))
		       : NULL;
}

static void end_thread(struct parser *parser, bool more_follow)
{
	struct gt_process *process = parser->process;
	struct gt_thread *thread = g_steal_pointer(&parser->thread);
	if (!thread)
		return;
	// gdb shows the innermost frame on attaching, before it is asked for anything.
	if (!parser->stack->frames->len ||
	    (more_follow && !parser->has_heading && parser->stack->frames->len == 1)) {
		g_ptr_array_remove_index(process->threads, process->threads->len - 1);
		g_ptr_array_remove_index(process->stacks, process->stacks->len - 1);
		return;
	}
	GString *key = g_string_new(NULL);
	gt_each(struct gt_frame, frame, parser->stack->frames) {
		const char *name = frame->function ? frame->function : frame->module;
		g_string_append_c(g_string_append(key, name ? name : ""), '\n');
	}
	unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(parser->stacks, key->str));
	if (known)
		g_ptr_array_remove_index(process->stacks, process->stacks->len - 1);
	known = known ? known : process->stacks->len;
	thread->stack = known - 1;
	g_hash_table_insert(parser->stacks, g_string_free(key, FALSE), GUINT_TO_POINTER(known));
}

static void begin_thread(struct parser *parser, bool has_heading)
{
	end_thread(parser, true);
	parser->thread = gt_process_add_thread(parser->process);
	parser->stack = gt_process_add_stack(parser->process);
	parser->thread->tid = parser->process->threads->len;
	parser->has_heading = has_heading;
	parser->next_frame = 0;
}

static void read_heading(struct parser *parser, const char *text)
{
	g_autofree char *lwp = captured(parser->lwp, text);
	parser->thread->name = captured(parser->name, text);
	if (lwp) {
		parser->thread->tid = g_ascii_strtoll(lwp, NULL, 10);
		parser->first_tid = MIN(parser->first_tid, parser->thread->tid);
	}
}

static void read_frame(struct parser *parser, const char *text)
{
	if (parser->stack->frames->len >= GT_MAX_FRAMES) {
		parser->stack->cut = true;
		return;
	}
	struct gt_frame *frame = gt_stack_add_frame(parser->stack);
	g_autofree char *library = captured(parser->library, text);
	frame->module = library ? g_strdup(gt_text_basename(library)) : NULL;
	frame->function = gt_backtrace_function(text);

	struct gt_match match;
	if (g_strcmp0(frame->function, "_PyEval_EvalFrameDefault") != 0 ||
	    !find(parser->python, text, &match))
		return;
	struct gt_python_frame *python = gt_thread_add_python_frame(parser->thread);
	python->file = gt_match_text(&match, 1);
	python->line = (int64_t)gt_match_number(&match, 2, 10);
	python->function = gt_match_text(&match, 3);
	python->entry = true;
}

static void end_entry(struct parser *parser)
{
	if (parser->kind == HEADING)
		read_heading(parser, parser->entry->str);
	else if (parser->kind == FRAME)
		read_frame(parser, parser->entry->str);
	parser->kind = NOTHING;
	g_string_truncate(parser->entry, 0);
}

/* Frame numbers count up from 0, which tells them apart from other text such as "lambda#1". */
static bool begin_frame(struct parser *parser, const char *line)
{
	struct gt_match match;
	if (!strchr(line, '#') || !find(parser->frame_start, line, &match))
		return false;
	ptrdiff_t start = match.fields[1].start - line, end = match.fields[0].end - line;
	int64_t number = (int64_t)gt_match_number(&match, 1, 10);
	bool has_address = g_str_has_prefix(line + end, "0x");
	if (start > LONGEST_PREFIX || (number != parser->next_frame && number != 0 && !has_address))
		return false;
	end_entry(parser);
	if (!parser->thread || number < parser->next_frame)
		begin_thread(parser, false);
	parser->stack->cut |= number > parser->next_frame;
	parser->next_frame = number + 1;
	parser->kind = FRAME;
	g_string_assign(parser->entry, line + end);
	return true;
}

static void read_line(struct parser *parser, const char *line)
{
	if (strstr(line, "Thread ") && find(parser->heading_start, line, &(struct gt_match){ 0 })) {
		end_entry(parser);
		begin_thread(parser, true);
		parser->kind = HEADING;
		g_string_assign(parser->entry, line);
	} else if (!begin_frame(parser, line)) {
		if (parser->thread &&
		    (strstr(line, "Backtrace stopped") || strstr(line, "More stack frames follow")))
			parser->stack->cut = true;
		if (!*line || g_str_has_prefix(line, "(gdb)"))
			end_entry(parser);
		else if (parser->kind != NOTHING && parser->entry->len < LONGEST_ENTRY)
			g_string_append(g_string_append(parser->entry, parser->was_cut ? "" : " "),
					line);
	}
	parser->was_cut = parser->width && strlen(line) + 1 >= parser->width;
}

static int64_t find_pid(const struct parser *parser)
{
	if (parser->first_tid == INT64_MAX)
		return GT_NO_PID;
	int64_t checked = 0; // Stacks are numbered in the order of their first threads.
	gt_each(struct gt_thread, thread, parser->process->threads) {
		if (thread->stack < checked)
			continue;
		const struct gt_stack *stack = parser->process->stacks->pdata[checked++];
		gt_each(struct gt_frame, frame, stack->frames)
			if (GT_MATCHES(frame->function, "main", "_start", "__libc_start_main*",
				       "Py_*Main"))
				return thread->tid;
	}
	return GT_NO_PID;
}

/* Returns the length in bytes at which many lines end, as when a terminal cut them; or 0. */
static size_t guess_cut_length(const char *text)
{
	unsigned counts[WIDEST_TERMINAL] = { 0 }, lines = 0;
	size_t usual = NARROWEST_TERMINAL;
	for (const char *end; *text; text = end + (*end != '\0'), lines++) {
		end = strchrnul(text, '\n');
		size_t length = (size_t)(end - text);
		// Similar threads repeat whole lines, so count only lines that are continued.
		if (length >= NARROWEST_TERMINAL && length < WIDEST_TERMINAL && *end &&
		    !strchr("#\n", end[1]) && ++counts[length] > counts[usual])
			usual = length;
	}
	return counts[usual] > 1 && counts[usual] > lines / 5 ? usual : 0;
}

static struct gt_regex *regex_new(const char *pattern)
{
	return gt_regex_new(pattern, false);
}

/* Removes the prompts of gdb's pager in place. */
static void drop_prompts(char *text)
{
	if (!strstr(text, "Type <"))
		return;
	g_autoptr(gt_regex) pager =
		regex_new("--+\\s*Type <(?:RET|return)>.{0,80}?(?:paging|quit)--+(?:c?\\n)?");
	const char *from = text, *end = text + strlen(text);
	for (struct gt_match match; gt_regex_match(pager, from, (size_t)(end - from), &match);
	     from = match.fields[0].end) {
		memmove(text, from, (size_t)(match.fields[0].start - from));
		text += match.fields[0].start - from;
	}
	memmove(text, from, (size_t)(end - from) + 1);
}

bool gt_backtrace_parse(struct gt_snapshot *snapshot, char *text, const char *name)
{
	// A space may have been lost wherever a line was cut.
	g_autoptr(gt_regex) frame_start =
		regex_new("(?:^|[\\s`\\]:])#(\\d{1,6})\\s+(?=0x[[:xdigit:]]{8}|<signal|[\\w(][^#]{"
			  "0,999}?\\(|\\w+::|\\w+$)");
	g_autoptr(gt_regex) heading_start =
		regex_new("(?:^|[\\s`\\]:])Thread \\d+(\\.\\d+)? \\((Thread|LWP|process) ");
	g_autoptr(gt_regex) lwp = regex_new("\\((?:LWP|process)\\s*(\\d{1,9})");
	g_autoptr(gt_regex) thread_name = regex_new("\"(.{1,64})\"\\):");
	g_autoptr(gt_regex) library =
		regex_new("from\\s*(?:target:)?([/.]\\S{0,4096}\\.so(?:\\.\\d+)*)");
	g_autoptr(gt_regex) python = regex_new(
		"for\\s*file\\s*(.{1,1024}?),\\s*line\\s*(\\d{1,9}),\\s*in\\s*([^\\s(]{1,256})");
	g_autoptr(GString) entry = g_string_new(NULL);
	g_autoptr(GHashTable) stacks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(gt_snapshot) read = gt_snapshot_new();
	struct gt_process *process = gt_snapshot_add_process(read);
	struct parser parser = { process,
				 frame_start,
				 heading_start,
				 lwp,
				 thread_name,
				 library,
				 python,
				 entry,
				 .first_tid = INT64_MAX,
				 .stacks = stacks };

	drop_prompts(text);
	parser.width = guess_cut_length(text);
	process->fatal_signal = gt_text_capture(
		text, "(?:received|terminated with) signal (SIG(?:SEGV|BUS|ILL|FPE|ABRT))");
	for (char *rest = text, *line;
	     (line = strsep(&rest, "\n")) && process->threads->len < GT_MAX_THREADS;)
		read_line(&parser, line);
	end_entry(&parser);
	end_thread(&parser, false);
	if (!process->threads->len)
		return false;
	if (process->threads->len >= GT_MAX_THREADS - 1)
		gt_process_add_decisive_gap(process, "the last threads",
					    "the backtrace has too many", "split the file");

	process->host = g_strdup(name);
	process->pid = find_pid(&parser);
	process->source = g_strdup("backtrace");
	process->incomplete = true;
	gt_backtrace_interpret(process);
	gt_gap_add(process->gaps, "whether the wait lasts, and its cause",
		   "a backtrace shows one instant, and none of a step's nodes",
		   "attach the file from `graphtop snapshot --job -o FILE PID` to the report");
	if (process->threads->len == 1)
		gt_gap_add(process->gaps, "what the other threads do", "the backtrace has only one",
			   "in gdb, use `thread apply all bt`");
	gt_snapshot_move(snapshot, read);
	return true;
}

static bool starts_with_record(FILE *stream)
{
	unsigned char start[4];
	size_t length = gt_stream_peek(stream, start, sizeof start);
	struct gt_bom bom = gt_text_bom(start, length);
	return bom.length == length || (bom.encoding == GT_UTF8 && start[bom.length] == '{');
}

bool gt_snapshot_or_backtrace_read(struct gt_snapshot *snapshot, FILE *stream, const char *name,
				   GError **error)
{
	if (starts_with_record(stream))
		return gt_snapshot_read(snapshot, stream, name, gt_process_annotate, error);
	g_autoptr(GString) bytes = g_string_new(NULL);
	char block[1 << 16];
	for (size_t length;
	     bytes->len <= GT_MAX_LOG_BYTES && (length = fread(block, 1, sizeof block, stream));) {
		g_string_append_len(bytes, block, (gssize)length);
		if (bytes->len > GT_MAX_LINE_BYTES && !memchr(bytes->str, '\n', GT_MAX_LINE_BYTES))
			break;
	}
	if (bytes->len > GT_MAX_LOG_BYTES)
		return gt_fail(error, GT_ERROR_FORMAT,
			       "%s does not start as a snapshot does, and is larger than %d MiB",
			       name, GT_MAX_LOG_BYTES >> 20);
	g_autoptr(GString) text = g_string_new_len(bytes->str, (gssize)bytes->len);
	// A line may also start with "> " because it was wrapped within a template's arguments.
	gt_paste_clean(text, memmem(text->str, text->len, "> #", strlen("> #")) != NULL);
	if (!strstr(text->str, "{\"type\":\"hello\"") &&
	    gt_backtrace_parse(snapshot, text->str, name))
		return true;
	// It is no backtrace. The snapshot reader will read it, or say what is wrong with it.
	g_autoptr(FILE) again = fmemopen(bytes->str, bytes->len, "r");
	return gt_snapshot_read(snapshot, again ? again : stream, name, gt_process_annotate, error);
}
