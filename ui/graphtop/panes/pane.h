/*
 * A pane of the TUI: a table of the view model, with details of one row. Panes do not use curses.
 */
#ifndef GT_PANE_H
#define GT_PANE_H
#include "ui/graphtop/panes/line.h"
#include "ui/graphtop/panes/view_model.h"

struct gt_glyphs {
	const char *open, *closed, *cause, *cycle, *chosen;
	const char *full, *empty, *levels[8];
	const char *ellipsis, *rule, *border, *down, *up;
};

extern const struct gt_glyphs gt_unicode_glyphs, gt_ascii_glyphs;

enum {
	GT_RATE_SAMPLES = 16
};

/** The processor use and step rate of a live process, measured between captures. */
struct gt_process_rates {
	int64_t pid;
	bool has_exited;
	double cpu_percent; /**< Negative until known. */
	unsigned rate_count;
	double step_rates[GT_RATE_SAMPLES]; /**< Steps per second, the oldest first. */
};

/** Everything that a pane needs in order to draw. */
struct gt_draw_context {
	const struct gt_view_model *model;
	const struct gt_glyphs *glyphs;
	const GArray *rates;
	int64_t drift_ns; /**< Added to ages while the job is hung, so that they keep counting. */
	int detail_width;
};

/** What the user has set in one pane. */
struct gt_pane_settings {
	GHashTable *toggled; /**< Keys of the rows that were opened or closed. */
	int order;
	bool is_reversed;
	char *filter;
};

struct gt_column {
	const char *title;
	int least, most; /**< The narrowest and the widest that the column may be. */
	int from_width;	 /**< The column is left out of a table narrower than this. */
	bool is_number;
	bool keeps_end; /**< Cut at the start, because names differ at their ends. */
};

enum gt_pane_id {
	GT_OVERVIEW,
	GT_STALLS,
	GT_NODES,
	GT_RESOURCES,
	GT_THREADS,
	GT_HISTORY,
	GT_PICKER,
	GT_PANES,
};

/** Flags that the TUI acts on. The lower ones are a pane's own. */
enum {
	GT_ROW_FOLDS = 1 << 8,
	GT_ROW_IS_OPEN = 1 << 9,
	GT_ROW_COMES_FIRST = 1 << 10, /**< The row is selected when the pane is first shown. */
};

struct gt_pane {
	const char *title;
	const char *keys; /**< For the key bar: a key, a colon and a word, with spaces between. */
	const char *when_empty;
	const struct gt_column *columns; /**< Ends with a NULL title. */
	bool is_sortable;

	/** Returns the rows (struct gt_pane_item). Either the array or the view model owns them. */
	GPtrArray *(*rows)(const struct gt_draw_context *context,
			   const struct gt_pane_settings *settings);
	void (*cells)(const struct gt_draw_context *context, const struct gt_pane_item *item,
		      GPtrArray *cells);
	void (*detail)(const struct gt_draw_context *context, const struct gt_pane_item *item,
		       GPtrArray *lines);
	/** Optional. Returns the pane that Enter leads to, or GT_PANES, and sets the row to find.
	 */
	enum gt_pane_id (*follow)(const struct gt_draw_context *context,
				  const struct gt_pane_item *item, struct gt_pane_item *wanted);
	/** Optional. Whether @p item is what another pane has led to. */
	bool (*is)(const struct gt_pane_item *item, const struct gt_pane_item *wanted);
	/** Optional. Searches a row for @p text more quickly than searching its cells. */
	bool (*contains)(const struct gt_pane_item *item, const char *text);
};

extern const struct gt_pane gt_pane_overview, gt_pane_stalls, gt_pane_nodes, gt_pane_resources,
	gt_pane_threads, gt_pane_history, gt_pane_picker;
extern const struct gt_pane *const gt_panes[GT_PANES];

/* What the panes share. */

GPtrArray *gt_rows_new(void);
struct gt_pane_item *gt_rows_add(GPtrArray *rows, struct gt_pane_item item);

/**
 * Returns a duration, or "-". If @p context is not NULL, the duration grows while the job is hung.
 */
char *gt_cell_age(const struct gt_draw_context *context, int64_t ns);

/** Returns a bar of @p width cells that is empty only for 0 and full only for @p whole. */
char *gt_cell_bar(const struct gt_draw_context *context, int64_t part, int64_t whole, int width);

void gt_detail_finding(const struct gt_finding *finding, bool with_summary, GPtrArray *lines);
void gt_detail_node(const struct gt_draw_context *context, const struct gt_pane_item *item,
		    GPtrArray *lines);
void gt_detail_resource(const struct gt_draw_context *context, const struct gt_pane_item *item,
			GPtrArray *lines);
void gt_detail_stack(const struct gt_draw_context *context, const struct gt_pane_item *item,
		     GPtrArray *lines);

const char *gt_node_state_word(const struct gt_pane_item *item);
enum gt_style gt_node_state_style(const struct gt_pane_item *item);

/**
 * Returns the step's reported age, or else how long the thread that waits for it has been blocked.
 */
int64_t gt_step_age(const struct gt_view_model *model, const struct gt_process *process,
		    const struct gt_step *step);

/**
 * Returns the thread that runs the node or waits for the step of @p item. The result's `thread` is
 * NULL if there is none.
 */
struct gt_pane_item gt_pane_item_thread(const struct gt_view_model *model,
					const struct gt_pane_item *item);

/**
 * Returns the node that the thread of @p item runs or waits for. The result's `node` is NULL if
 * there is none.
 */
struct gt_pane_item gt_pane_item_node(const struct gt_view_model *model,
				      const struct gt_pane_item *item);

#endif
