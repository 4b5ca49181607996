#include "inspector/kernels/tensorflow/wanted.h"

#include "inspector/kernels/tensorflow/patterns.h"

static void add_op(GHashTable *ops, const char *op)
{
	if (g_hash_table_contains(ops, op))
		return;
	g_hash_table_add(ops, g_strdup(op));
	for (size_t i = 0; i < GT_ONEDNN_NAMES; i++)
		g_hash_table_add(ops, gt_onednn_name(op, i));
}

static void add_named(GHashTable *ops, const Tf__AttrValue *value);

static void add_call(GHashTable *ops, const Tf__NameAttrList *call)
{
	add_op(ops, call->name);
	for (size_t i = 0; i < call->n_attr; i++)
		add_named(ops, call->attr[i]->value);
}

/* An attribute that should name a function may name an op instead. */
static void add_named(GHashTable *ops, const Tf__AttrValue *value)
{
	if (value && value->func)
		add_call(ops, value->func);
	for (size_t i = 0; value && value->list && i < value->list->n_func; i++)
		add_call(ops, value->list->func[i]);
}

static void add_nodes(GHashTable *ops, Tf__NodeDef *const *nodes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		add_op(ops, nodes[i]->op);
		for (size_t j = 0; j < nodes[i]->n_attr; j++)
			add_named(ops, nodes[i]->attr[j]->value);
	}
}

GHashTable *gt_tfmodel_wanted_ops(const struct gt_tfmodel *model)
{
	GHashTable *ops = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	const Tf__GraphDef__Library *library = model->graph->library;
	add_nodes(ops, model->graph->node, model->graph->n_node);
	for (size_t i = 0; library && i < library->n_function; i++)
		add_nodes(ops, library->function[i]->node_def, library->function[i]->n_node_def);
	for (const struct gt_grappler_pattern *pattern = gt_grappler_patterns; pattern->creates;
	     pattern++) {
		g_auto(GStrv) names = g_strsplit(pattern->creates, "|", -1);
		for (char **name = names; *name; name++)
			add_op(ops, *name);
	}
	return ops;
}
