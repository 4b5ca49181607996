/* A view of the TUI: a scene as a table, with details of one row. Nothing here knows curses. */
#ifndef GT_PANE_H
#define GT_PANE_H
#include "ui/graphtop/panes/line.h"
#include "ui/graphtop/panes/scene.h"

struct gt_glyphs {
	const char *open, *closed, *cause, *cycle, *chosen;
	const char *full, *empty, *levels[8];
	const char *ellipsis, *rule, *border, *down, *up;
};

extern const struct gt_glyphs gt_unicode_glyphs, gt_ascii_glyphs;

enum {
	GT_RATE_SAMPLES = 16
};

/** What is known of a live process between two captures. */
struct gt_vitals {
	int64_t pid;
	bool has_exited;
	double cpu_percent; /**< Negative until known. */
	unsigned rate_count;
	double rates[GT_RATE_SAMPLES]; /**< Steps per second, the oldest first. */
};

/** All that a pane draws from. */
struct gt_sight {
	const struct gt_scene *scene;
	const struct gt_glyphs *glyphs;
	const GArray *vitals;
	int64_t drift_ns; /**< How much older than in the scene things are now, if nothing moves. */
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
	int least, most; /**< Widths. */
	int from_width;	 /**< It is left out of a narrower table. */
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
	GT_ROW_COMES_FIRST = 1 << 10, /**< It is selected when the pane is first shown. */
};

struct gt_pane {
	const char *title;
	const char *keys; /**< For the key bar: a key, a colon and a word, with spaces between. */
	const char *when_empty;
	const struct gt_column *columns; /**< Ends with a NULL title. */
	bool is_sortable;

	/** Of struct gt_item, which the array owns or the scene does. */
	GPtrArray *(*rows)(const struct gt_sight *sight, const struct gt_pane_settings *settings);
	void (*cells)(const struct gt_sight *sight, const struct gt_item *item, GPtrArray *cells);
	void (*detail)(const struct gt_sight *sight, const struct gt_item *item, GPtrArray *lines);
	/** Optional. Where Enter leads: the pane to go to, or GT_PANES, and what to find there. */
	enum gt_pane_id (*follow)(const struct gt_sight *sight, const struct gt_item *item,
				  struct gt_item *wanted);
	/** Optional. Whether @p item is what another pane has led to. */
	bool (*is)(const struct gt_item *item, const struct gt_item *wanted);
	/** Optional; quicker than searching the cells. */
	bool (*contains)(const struct gt_item *item, const char *text);
};

extern const struct gt_pane gt_pane_overview, gt_pane_stalls, gt_pane_nodes, gt_pane_resources,
	gt_pane_threads, gt_pane_history, gt_pane_picker;
extern const struct gt_pane *const gt_panes[GT_PANES];

/* What the panes share. */

GPtrArray *gt_rows_new(void);
struct gt_item *gt_rows_add(GPtrArray *rows, struct gt_item item);

/** A duration, or "-". With @p sight, it grows while the job stands still. */
char *gt_cell_age(const struct gt_sight *sight, int64_t ns);

/** A bar of @p width cells that is empty only for 0 and full only for @p whole. */
char *gt_cell_bar(const struct gt_sight *sight, int64_t part, int64_t whole, int width);

void gt_detail_finding(const struct gt_finding *finding, bool with_summary, GPtrArray *lines);
void gt_detail_node(const struct gt_sight *sight, const struct gt_item *item, GPtrArray *lines);
void gt_detail_resource(const struct gt_sight *sight, const struct gt_item *item, GPtrArray *lines);
void gt_detail_stack(const struct gt_sight *sight, const struct gt_item *item, GPtrArray *lines);

const char *gt_node_state_word(const struct gt_item *item);
enum gt_style gt_node_state_style(const struct gt_item *item);

/** As reported, or else as long as the thread that waits for it has been blocked. */
int64_t gt_step_age(const struct gt_scene *scene, const struct gt_process *process,
		    const struct gt_step *step);

/** The thread that runs the node or waits for the step of @p item; its `thread` is NULL if none
 * does. */
struct gt_item gt_thread_of(const struct gt_scene *scene, const struct gt_item *item);

/** The other way round; its `node` is NULL if there is none. */
struct gt_item gt_node_of(const struct gt_scene *scene, const struct gt_item *item);

#endif
