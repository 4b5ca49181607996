#include "ui/graphtop/panes/filter.h"

#include <string.h>

enum field {
	ANY_TEXT,
	STATE,
	OP,
	DEVICE,
	TASK,
	OLDER,
	YOUNGER,
	SLOWER,
	QUICKER,
	FIELDS,
};

static const char *const prefixes[FIELDS] = { "",     "state:", "op:",	  "device:", "task:",
					      "age>", "age<",	"usual>", "usual<" };

struct term {
	enum field field;
	char text[128];
	double ns;
};

static bool parse_duration(const char *text, double *ret)
{
	static const struct {
		const char *name;
		double ns;
	} units[] = { { "", 1e9 },   { "s", 1e9 },    { "ms", 1e6 },  { "us", 1e3 },
		      { "m", 60e9 }, { "min", 60e9 }, { "h", 3600e9 } };
	char *unit;
	double number = g_ascii_strtod(text, &unit);
	for (size_t i = 0; unit > text && i < G_N_ELEMENTS(units); i++)
		if (g_str_equal(unit, units[i].name)) {
			*ret = number * units[i].ns;
			return true;
		}
	return false;
}

GArray *gt_filter_parse(const char *text)
{
	GArray *terms = g_array_new(FALSE, FALSE, sizeof(struct term));
	g_auto(GStrv) words = g_strsplit(text ? text : "", " ", -1);
	for (char **word = words; *word; word++) {
		struct term term = { .field = FIELDS - 1 };
		while (!g_str_has_prefix(*word, prefixes[term.field]))
			term.field--;
		g_strlcpy(term.text, *word + strlen(prefixes[term.field]), sizeof term.text);
		if (*term.text && (term.field < OLDER || parse_duration(term.text, &term.ns)))
			g_array_append_val(terms, term);
	}
	return terms;
}

static bool contains(const char *text, const char *part)
{
	return text && strcasestr(text, part);
}

bool gt_node_contains(const struct gt_pane_item *item, const char *text)
{
	return contains(item->node->name, text) || contains(item->node->op, text);
}

static bool passes(const struct term *term, const struct gt_pane_item *item)
{
	int64_t ns = term->field < SLOWER ? item->age_ns : item->node->usual_ns;
	switch (term->field) {
	case ANY_TEXT:
		return gt_node_contains(item, term->text);
	case STATE:
		return g_str_has_prefix(gt_node_state_word(item), term->text);
	case OP:
		return contains(item->node->op, term->text);
	case DEVICE:
		return contains(item->step->device, term->text);
	case TASK:
		return contains(item->process->task, term->text);
	case OLDER:
	case SLOWER:
		return ns >= 0 && (double)ns > term->ns;
	default:
		return ns >= 0 && (double)ns < term->ns;
	}
}

bool gt_filter_passes(const GArray *terms, const struct gt_pane_item *item)
{
	for (unsigned i = 0; i < terms->len; i++)
		if (!passes(&g_array_index(terms, struct term, i), item))
			return false;
	return true;
}
