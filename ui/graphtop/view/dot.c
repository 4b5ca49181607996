#include "ui/graphtop/view/dot.h"

#include "common/base/text.h"
#include "inspector/analyze/explain/chain.h"
#include "inspector/analyze/explain/words.h"
#include "ui/graphtop/view/vertex.h"

#define EMPHASIS "color=\"#c62828\", penwidth=2.5"
enum {
	/** Vertices on a path to a cause are always drawn, and others up to this total. */
	MOST_VERTICES = 500
};

struct drawing {
	const struct gt_diagnosis *diagnosis;
	GString *text;
	GPtrArray *vertices;
	GHashTable *numbers;   /**< Each vertex's number, from 1. */
	GHashTable *next_link; /**< For each vertex on a path to a cause, the next, or NULL. */
};

static void put_escaped(GString *out, const char *raw)
{
	g_autofree char *text = gt_text_printable(raw);
	for (const char *at = text; *at; at++) {
		if (*at == '"' || *at == '\\')
			g_string_append_c(out, '\\');
		// Graphviz reads entities even in plain labels.
		if (*at == '&')
			g_string_append(out, "&amp;");
		else
			g_string_append_c(out, *at);
	}
}

static unsigned number_of(const struct drawing *drawing, const struct gt_vertex *vertex)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(drawing->numbers, vertex));
}

static void include(struct drawing *drawing, struct gt_vertex *vertex)
{
	if (number_of(drawing, vertex))
		return;
	g_ptr_array_add(drawing->vertices, vertex);
	g_hash_table_insert(drawing->numbers, vertex, GUINT_TO_POINTER(drawing->vertices->len));
}

static void choose_vertices(struct drawing *drawing)
{
	gt_each(struct gt_stall, stall, drawing->diagnosis->stalls) {
		const struct gt_vertex *rejoins;
		g_autoptr(GPtrArray) path = gt_stall_path(stall, &rejoins);
		for (unsigned i = 0; i < path->len; i++) {
			void *next = i + 1 < path->len ? path->pdata[i + 1] : (void *)rejoins;
			include(drawing, path->pdata[i]);
			if (!g_hash_table_lookup(drawing->next_link, path->pdata[i]))
				g_hash_table_insert(drawing->next_link, path->pdata[i], next);
		}
	}
	gt_each(struct gt_stall, stall, drawing->diagnosis->stalls)
		for (unsigned i = 0;
		     i < stall->dependencies->needed && drawing->vertices->len < MOST_VERTICES; i++)
			include(drawing, stall->dependencies->vertices->pdata[i]);
}

static void put_vertex(const struct drawing *drawing, const struct gt_vertex *vertex)
{
	g_autofree char *title = gt_vertex_title(vertex), *remark = gt_vertex_remark(vertex);
	bool is_blamed = gt_vertex_is_blamed(drawing->diagnosis, vertex);
	g_string_append_printf(drawing->text, "    v%u [label=\"", number_of(drawing, vertex));
	put_escaped(drawing->text, title);
	g_string_append(drawing->text, *remark ? "\\n" : "");
	put_escaped(drawing->text, remark);
	g_string_append_printf(drawing->text, "%s\"%s%s];\n", is_blamed ? "\\nTO BLAME" : "",
			       vertex->resource ? ", shape=cylinder, style=solid" : "",
			       is_blamed || g_hash_table_contains(drawing->next_link, vertex)
				       ? ", " EMPHASIS
				       : "");
}

static void put_process(const struct drawing *drawing, unsigned index)
{
	const struct gt_process *process = drawing->diagnosis->snapshot->processes->pdata[index];
	g_autofree char *name = gt_words_process_and_pid(process);
	g_string_append_printf(drawing->text, "  subgraph cluster_%u {\n    color=gray; label=\"",
			       index);
	put_escaped(drawing->text, name);
	g_string_append(drawing->text, "\";\n");
	gt_each(struct gt_vertex, vertex, drawing->vertices)
		if (vertex->process == process && vertex->kind != GT_VERTEX_UNREAD)
			put_vertex(drawing, vertex);
	g_string_append(drawing->text, "  }\n");
}

static void put_edges(const struct drawing *drawing, const struct gt_vertex *from,
		      const GPtrArray *edges, const char *look)
{
	gt_each(struct gt_vertex, to, edges)
		if (number_of(drawing, to))
			g_string_append_printf(drawing->text, "  v%u -> v%u [%s];\n",
					       number_of(drawing, from), number_of(drawing, to),
					       g_hash_table_lookup(drawing->next_link, from) == to
						       ? EMPHASIS
						       : look);
}

char *gt_view_dot(const struct gt_diagnosis *diagnosis)
{
	g_autoptr(GPtrArray) vertices = g_ptr_array_new();
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) next_link = g_hash_table_new(NULL, NULL);
	g_autofree char *verdict = g_ascii_strup(gt_verdict_name(diagnosis->verdict), -1);
	struct drawing drawing = { diagnosis, g_string_new(NULL), vertices, numbers, next_link };
	choose_vertices(&drawing);
	g_string_append_printf(
		drawing.text,
		"digraph waits {\n  labelloc=t; fontname=Helvetica; label=\"%s: ", verdict);
	put_escaped(drawing.text, diagnosis->summary);
	g_string_append(drawing.text,
			"\";\n  node [shape=box, style=rounded, fontname=Helvetica];\n");
	for (unsigned i = 0; i < diagnosis->snapshot->processes->len; i++)
		put_process(&drawing, i);
	gt_each(struct gt_vertex, vertex, vertices) {
		if (vertex->kind == GT_VERTEX_UNREAD)
			put_vertex(&drawing, vertex);
		put_edges(&drawing, vertex, vertex->next, "style=solid");
		put_edges(&drawing, vertex, vertex->also,
			  "style=dashed, color=gray, constraint=false");
		put_edges(&drawing, vertex, vertex->possible, "style=dotted, color=gray");
	}
	return g_string_free(g_string_append(drawing.text, "}\n"), FALSE);
}
