#include "ui/graphtop/tui/terminal.h"

#include <curses.h>
#include <signal.h>
#include <string.h>
#include <termios.h>
#include <wctype.h>

#include "common/base/text.h"

enum {
	ESCAPE_DELAY_MS = 25,
	HANGING_INDENT = 2,
};

static SCREEN *screen;
static bool is_unicode, is_coloured;

// These let a signal handler restore the terminal, since it must not call curses.
static struct termios modes_before;
static char reset_sequence[256];
static volatile sig_atomic_t is_taken;

static void restore_and_die(int number)
{
	if (is_taken) {
		tcsetattr(STDOUT_FILENO, TCSANOW, &modes_before);
		(void)!write(STDOUT_FILENO, reset_sequence, strlen(reset_sequence));
	}
	(void)raise(number);
}

static void prepare_for_signals(void)
{
	static const char *const capabilities[] = { "sgr0", "cnorm", "rmkx", "rmcup" };
	g_strlcpy(reset_sequence, has_mouse() ? "\033[?1006;1000l" : "", sizeof reset_sequence);
	for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++) {
		const char *code = tigetstr(capabilities[i]);
		// What follows "$<" is a delay for tputs() to make.
		if (code)
			g_snprintf(reset_sequence + strlen(reset_sequence),
				   sizeof reset_sequence - strlen(reset_sequence), "%.*s",
				   (int)strcspn(code, "$"), code);
	}
	struct sigaction action = { .sa_handler = restore_and_die,
				    .sa_flags = SA_RESETHAND | SA_NODEFER };
	for (int number = 1; number < NSIG; number++) {
		struct sigaction before;
		bool is_harmless = number == SIGCHLD || number == SIGCONT || number == SIGURG ||
				   number == SIGWINCH || number == SIGTSTP || number == SIGTTIN ||
				   number == SIGTTOU;
		if (!is_harmless && sigaction(number, NULL, &before) == 0 &&
		    before.sa_handler != SIG_IGN)
			sigaction(number, &action, NULL);
	}
}

bool gt_terminal_open(void)
{
	// An exported LINES or COLUMNS would pin the size for good.
	g_unsetenv("LINES");
	g_unsetenv("COLUMNS");
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) ||
	    tcgetattr(STDOUT_FILENO, &modes_before) != 0 ||
	    !(screen = newterm(NULL, stdout, stdin)))
		return false;
	is_taken = true;
	if (!tigetstr("cup")) {
		gt_terminal_close();
		return false;
	}
	const char *no_colour = g_getenv("NO_COLOR");
	is_unicode = g_get_charset(NULL);
	is_coloured = !(no_colour && *no_colour) && has_colors() && start_color() == OK &&
		      use_default_colors() == OK;
	if (is_coloured) {
		init_pair(GT_RED, COLOR_RED, -1);
		init_pair(GT_YELLOW, COLOR_YELLOW, -1);
		init_pair(GT_GREEN, COLOR_GREEN, -1);
	}
	cbreak();
	noecho();
	nonl();
	nodelay(stdscr, TRUE);
	keypad(stdscr, TRUE);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	mouseinterval(0);
	mousemask(BUTTON1_PRESSED | BUTTON4_PRESSED | BUTTON5_PRESSED, NULL);
	prepare_for_signals();
	return true;
}

void gt_terminal_close(void)
{
	endwin();
	is_taken = false;
	delscreen(screen);
}

const struct gt_glyphs *gt_terminal_glyphs(void)
{
	return is_unicode ? &gt_unicode_glyphs : &gt_ascii_glyphs;
}

struct character {
	wchar_t code;
	int width;
	enum gt_style style;
};

/* Control characters become escapes. A character that the terminal cannot show becomes "?". */
static GArray *characters_of(const GArray *line)
{
	GArray *characters = g_array_new(FALSE, FALSE, sizeof(struct character));
	for (unsigned i = 0; i < line->len; i++) {
		const struct gt_styled_text *piece = &g_array_index(line, struct gt_styled_text, i);
		g_autofree char *text = gt_text_printable(piece->text);
		for (const char *at = text; *at; at = g_utf8_next_char(at)) {
			gunichar code = g_utf8_get_char(at);
			if ((!is_unicode && code >= 0x80) || !iswprint(code))
				code = '?';
			struct character character = { (wchar_t)code, gt_text_character_width(code),
						       piece->style };
			g_array_append_val(characters, character);
		}
	}
	return characters;
}

static int sum_widths(const struct character *characters, unsigned count)
{
	int width = 0;
	for (unsigned i = 0; i < count; i++)
		width += characters[i].width;
	return width;
}

int gt_line_width(const GArray *line)
{
	g_autoptr(GArray) characters = characters_of(line);
	return sum_widths((void *)characters->data, characters->len);
}

static void set_style(enum gt_style style, unsigned flags)
{
	static const attr_t looks[] = { A_NORMAL, A_BOLD, A_DIM, A_BOLD, A_NORMAL, A_NORMAL };
	// A selected row has no colours and no dim text, which look patchy in reverse video.
	if (flags & GT_DRAW_REVERSED)
		attr_set(A_REVERSE | (looks[style] & A_BOLD), 0, NULL);
	else
		attr_set(looks[style], (short)(is_coloured && style >= GT_RED ? style : 0), NULL);
}

static void cut(GArray *characters, int width, bool keeps_end)
{
	const struct character *all = (void *)characters->data;
	struct character ellipsis = { (wchar_t)g_utf8_get_char(gt_terminal_glyphs()->ellipsis), 1,
				      GT_DIM };
	unsigned kept = 0;
	for (int used = 1;
	     (used += all[keeps_end ? characters->len - 1 - kept : kept].width) <= width;)
		kept++;
	g_array_remove_range(characters, keeps_end ? 0 : kept, characters->len - kept);
	g_array_insert_val(characters, keeps_end ? 0 : kept, ellipsis);
}

void gt_draw_line(struct gt_box box, const GArray *line, unsigned flags)
{
	box.width = MIN(box.width, COLS - box.left);
	if (box.width <= 0 || box.height <= 0 || move(box.top, box.left) == ERR)
		return;
	g_autoptr(GArray) characters = characters_of(line);
	if (sum_widths((void *)characters->data, characters->len) > box.width)
		cut(characters, box.width, flags & GT_DRAW_KEEP_END);
	set_style(GT_PLAIN, flags);
	for (int i = 0; i < box.width; i++)
		addch(' ');
	move(box.top,
	     box.left + (flags & GT_DRAW_RIGHT
				 ? box.width - sum_widths((void *)characters->data, characters->len)
				 : 0));
	for (unsigned i = 0; i < characters->len; i++) {
		const struct character *character = &g_array_index(characters, struct character, i);
		set_style(character->style, flags);
		addnwstr(&character->code, 1);
	}
}

void gt_draw_text(struct gt_box box, enum gt_style style, const char *text, unsigned flags)
{
	g_autoptr(GPtrArray) lines = gt_lines_new();
	gt_lines_add(lines, style, "%s", text);
	gt_draw_line(box, lines->pdata[0], flags);
}

/* Returns how many characters go on a line: up to the last space that fits, and at least one. */
static unsigned break_after(const struct character *characters, unsigned count, unsigned indent,
			    int width)
{
	unsigned fits = 0, at_space = 0;
	for (int used = 0; fits < count && (used += characters[fits].width) <= width;)
		if (++fits < count && characters[fits].code == ' ' && fits > indent)
			at_space = fits;
	return fits == count || at_space < fits / 3 ? MAX(fits, 1) : MAX(at_space, 1);
}

static void put_characters(GPtrArray *lines, const struct character *characters, unsigned count)
{
	for (unsigned start = 0, end = 0; start < count; start = end) {
		g_autoptr(GString) text = g_string_new(NULL);
		for (; end < count && characters[end].style == characters[start].style; end++)
			g_string_append_unichar(text, (gunichar)characters[end].code);
		gt_lines_put(lines, characters[start].style, "%s", text->str);
	}
}

/*
 * Returns the indent of continuation lines. Text after a dim label continues below its own start.
 */
static unsigned hanging_indent(const struct character *characters, unsigned count, int width)
{
	unsigned spaces = 0, label = 0;
	while (spaces < count && characters[spaces].code == ' ')
		spaces++;
	while (label < count && characters[label].style == GT_DIM)
		label++;
	unsigned indent = label < count && label ? label : spaces + (spaces ? HANGING_INDENT : 0);
	return MIN(indent, (unsigned)width / 3);
}

GPtrArray *gt_lines_wrap(const GPtrArray *lines, int width)
{
	GPtrArray *wrapped = gt_lines_new();
	gt_each(GArray, line, lines) {
		g_autoptr(GArray) characters = characters_of(line);
		const struct character *all = (void *)characters->data;
		unsigned indent = hanging_indent(all, characters->len, MAX(width, 0)), done = 0;
		do {
			unsigned margin = done ? indent : 0, left = characters->len - done;
			unsigned count = left ? break_after(all + done, left, done ? 0 : indent,
							    width - (int)margin)
					      : 0;
			gt_lines_add(wrapped, GT_PLAIN, "%*s", (int)margin, "");
			if (count)
				put_characters(wrapped, all + done, count);
			for (done += count; done < characters->len && all[done].code == ' ';)
				done++;
		} while (done < characters->len);
	}
	return wrapped;
}
