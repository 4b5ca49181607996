/* Takes over the terminal, draws untrusted text on it, and restores it however the program ends. */
#ifndef GT_TERMINAL_H
#define GT_TERMINAL_H
#include "ui/graphtop/panes/pane.h"

/** Returns false if there is no terminal, or it cannot move its cursor. */
bool gt_terminal_open(void);
void gt_terminal_close(void);

const struct gt_glyphs *gt_terminal_glyphs(void);

struct gt_box {
	int top, left, height, width;
};

enum gt_draw_flags {
	GT_DRAW_RIGHT = 1 << 0,
	GT_DRAW_KEEP_END = 1 << 1,
	GT_DRAW_REVERSED = 1 << 2,
};

int gt_line_width(const GArray *line);

/** Fill the first row of @p box, cutting the line if need be. */
void gt_draw_line(struct gt_box box, const GArray *line, unsigned flags);
void gt_draw_text(struct gt_box box, enum gt_style style, const char *text, unsigned flags);

/** Returns @p lines, broken at spaces so that none is wider than @p width. */
GPtrArray *gt_lines_wrap(const GPtrArray *lines, int width);

#endif
