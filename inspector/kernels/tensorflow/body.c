#include "inspector/kernels/tensorflow/body.h"

#include <string.h>

#include "common/base/text.h"
#include "inspector/kernels/limits.h"
#include "inspector/kernels/match.h"
#include "inspector/kernels/tensorflow/read/attribute.h"

static void value_free(void *data)
{
	g_free(((struct gt_plan_attribute *)data)->text.value);
	g_free(data);
}

void gt_plan_attributes_add(GPtrArray *values, const char *name, char *text,
			    const Tf__AttrValue *source)
{
	struct gt_plan_attribute *value = g_new(struct gt_plan_attribute, 1);
	*value = (struct gt_plan_attribute){ { (char *)name, text }, source };
	g_ptr_array_add(values, value);
}

static void add_bound(GPtrArray *values, const struct gt_plan_body *body, const Tf__Attr *attribute)
{
	gt_each(struct gt_plan_attribute, bound, body->bindings)
		if (g_str_equal(bound->text.name, attribute->value->placeholder)) {
			gt_plan_attributes_add(values, attribute->key, g_strdup(bound->text.value),
					       bound->source);
			return;
		}
	gt_plan_attributes_add(values, attribute->key, g_strdup(GT_ANY_VALUE), NULL);
}

GPtrArray *gt_plan_attributes_new(const struct gt_plan_body *body, Tf__Attr *const *attributes,
				  size_t count)
{
	GPtrArray *values = g_ptr_array_new_with_free_func(value_free);
	for (size_t i = 0; i < count; i++) {
		const Tf__AttrValue *value = attributes[i]->value;
		if (value && value->placeholder)
			add_bound(values, body, attributes[i]);
		else
			gt_plan_attributes_add(values, attributes[i]->key,
					       gt_tfproto_attribute_text(value), value);
	}
	return values;
}

static void node_free(void *data)
{
	struct gt_plan_node *node = data;
	g_ptr_array_unref(node->attributes);
	g_ptr_array_unref(node->inputs);
	g_array_unref(node->uses);
	g_free(node);
}

struct gt_plan_body *gt_plan_body_new(const Tf__FunctionDef *function, GPtrArray *bindings)
{
	struct gt_plan_body *body = g_new0(struct gt_plan_body, 1);
	body->function = function;
	body->name = function ? function->signature->name : NULL;
	body->bindings = bindings;
	body->device = "";
	body->arguments = g_ptr_array_new_with_free_func(node_free);
	body->nodes = g_ptr_array_new_with_free_func(node_free);
	return body;
}

void gt_plan_body_free(void *body)
{
	struct gt_plan_body *self = body;
	g_ptr_array_unref(self->bindings);
	g_ptr_array_unref(self->arguments);
	g_ptr_array_unref(self->nodes);
	g_free(self);
}

static struct gt_plan_node *add_node(struct gt_plan_body *body, const Tf__NodeDef *def)
{
	struct gt_plan_node *node = g_new0(struct gt_plan_node, 1);
	node->def = def;
	node->body = body;
	node->attributes =
		gt_plan_attributes_new(body, def ? def->attr : NULL, def ? def->n_attr : 0);
	node->inputs = g_ptr_array_new();
	node->uses = g_array_new(FALSE, FALSE, sizeof(struct gt_plan_use));
	g_ptr_array_add(def ? body->nodes : body->arguments, node);
	return node;
}

static void find_op(struct gt_plan_node *node, const struct gt_plan *plan)
{
	node->names_function = g_hash_table_contains(plan->functions, node->def->op);
	node->op = node->names_function ? NULL : gt_registry_op(plan->registry, node->def->op);
	if (!node->op)
		return;
	gt_each(struct gt_op_attribute, declared, node->op->attributes)
		if (declared->default_text && !gt_attribute_value(node->attributes, declared->name))
			gt_plan_attributes_add(node->attributes, declared->name,
					       g_strdup(declared->default_text), NULL);
}

/* A function may have an argument and a node of one name. A bare name is then the argument. */
struct names {
	GHashTable *arguments, *nodes;
};

/* Find the node that produces "node", "^node", "node:1" or, in a function, "node:output:1". */
static struct gt_plan_node *find_producer(const struct names *names, const char *tensor, int *port)
{
	const char *start = tensor + (*tensor == '^'), *colon = strrchr(start, ':');
	g_autofree char *name = g_strndup(start, strcspn(start, ":"));
	struct gt_plan_node *node = g_hash_table_lookup(names->nodes, name);
	struct gt_plan_node *argument = g_hash_table_lookup(names->arguments, name);
	*port = colon ? (int)strtol(colon + 1, NULL, 10) : 0;
	return argument && (!node || (!colon && start == tensor)) ? argument : node;
}

static struct gt_plan_node *add_use(const struct names *names, const char *tensor,
				    struct gt_plan_node *consumer, int slot)
{
	struct gt_plan_use use = { consumer, 0, *tensor == '^' ? GT_CONTROL_SLOT : slot };
	struct gt_plan_node *producer = find_producer(names, tensor, &use.port);
	if (producer)
		g_array_append_val(producer->uses, use);
	return producer;
}

static bool link_inputs(struct gt_plan_node *node, const struct names *names, GError **error)
{
	for (size_t i = 0; i < node->def->n_input; i++) {
		const char *tensor = node->def->input[i];
		struct gt_plan_node *producer = add_use(names, tensor, node, (int)i);
		if (!producer)
			return gt_fail(
				error, GT_ERROR_FORMAT,
				"node \"%s\" has the input \"%s\", and there is no such node",
				node->def->name, tensor);
		g_ptr_array_insert(node->inputs, *tensor == '^' ? -1 : (int)node->data_inputs++,
				   producer);
	}
	return true;
}

static bool add_nodes(struct gt_plan_body *body, const struct gt_plan *plan,
		      const struct names *names, GError **error)
{
	const Tf__FunctionDef *function = body->function;
	Tf__NodeDef **defs = function ? function->node_def : plan->model->graph->node;
	size_t count = function ? function->n_node_def : plan->model->graph->n_node;
	for (size_t i = 0; function && i < function->signature->n_input_arg; i++)
		g_hash_table_insert(names->arguments, function->signature->input_arg[i]->name,
				    add_node(body, NULL));
	for (size_t i = 0; i < count; i++) {
		if (!*defs[i]->name || !*defs[i]->op)
			return gt_fail(error, GT_ERROR_FORMAT, "node %zu has no name or no op",
				       i + 1);
		if (defs[i]->n_attr > GT_MAX_ATTRIBUTES)
			return gt_fail(error, GT_ERROR_FORMAT,
				       "node \"%s\" has more than %d attributes", defs[i]->name,
				       GT_MAX_ATTRIBUTES);
		struct gt_plan_node *node = add_node(body, defs[i]);
		find_op(node, plan);
		if (!g_hash_table_insert(names->nodes, defs[i]->name, node))
			return gt_fail(error, GT_ERROR_FORMAT, "two nodes are named \"%s\"",
				       defs[i]->name);
	}
	gt_each(struct gt_plan_node, node, body->nodes)
		if (!link_inputs(node, names, error))
			return false;
	return true;
}

static void need(GPtrArray *needed, struct gt_plan_node *node)
{
	if (node && !node->is_needed) {
		node->is_needed = true;
		g_ptr_array_add(needed, node);
	}
}

/* A function is pruned to its results and whatever may have an effect. */
static void need_results(const struct gt_plan_body *body, const struct names *names,
			 GPtrArray *needed)
{
	const Tf__FunctionDef *function = body->function;
	g_autoptr(GHashTable) slots = g_hash_table_new(g_str_hash, g_str_equal);
	for (size_t i = 0; i < function->signature->n_output_arg; i++)
		g_hash_table_insert(slots, function->signature->output_arg[i]->name,
				    GINT_TO_POINTER(i));
	for (size_t i = 0; i < function->n_ret; i++) {
		int slot = GPOINTER_TO_INT(g_hash_table_lookup(slots, function->ret[i]->key));
		need(needed, add_use(names, function->ret[i]->value, NULL, slot));
	}
	for (size_t i = 0; i < function->n_control_ret; i++)
		need(needed, g_hash_table_lookup(names->nodes, function->control_ret[i]->value));
	gt_each(struct gt_plan_node, node, body->nodes)
		if (!node->op || node->op->is_stateful)
			need(needed, node);
}

static bool need_roots(const struct gt_plan_body *body, const struct names *names,
		       const struct gt_plan_roots *roots, GPtrArray *needed, GError **error)
{
	gt_each(char, tensor, roots->feeds) {
		struct gt_plan_node *node = find_producer(names, tensor, &(int){ 0 });
		if (!node)
			return gt_fail(error, GT_ERROR_FORMAT, "there is no \"%s\" to feed",
				       tensor);
		node->is_fed = node->is_port = true;
	}
	gt_each(char, tensor, roots->inputs) {
		struct gt_plan_node *node = find_producer(names, tensor, &(int){ 0 });
		if (node)
			node->is_port = true;
	}
	gt_each(char, tensor, roots->fetches) {
		struct gt_plan_node *node = add_use(names, tensor, NULL, 0);
		if (!node)
			return gt_fail(error, GT_ERROR_FORMAT, "there is no \"%s\" to fetch",
				       tensor);
		need(needed, node);
	}
	for (unsigned i = 0; !roots->fetches->len && i < body->nodes->len; i++) {
		struct gt_plan_node *node = body->nodes->pdata[i];
		if (!node->uses->len)
			g_array_append_val(node->uses, (struct gt_plan_use){ 0 });
		need(needed, node);
	}
	return true;
}

static void mark_constants(const struct gt_plan_body *body)
{
	g_autoptr(GPtrArray) constants = g_ptr_array_new();
	g_autoptr(GHashTable) known_inputs = g_hash_table_new(NULL, NULL);
	gt_each(struct gt_plan_node, node, body->nodes)
		if (g_str_equal(node->def->op, "Const") && !node->is_fed && !node->data_inputs)
			g_ptr_array_add(constants, node);
	gt_each(struct gt_plan_node, node, constants) {
		node->is_constant = true;
		for (unsigned i = 0; i < node->uses->len; i++) {
			const struct gt_plan_use *use =
				&g_array_index(node->uses, struct gt_plan_use, i);
			struct gt_plan_node *next = use->consumer;
			if (!next || use->slot == GT_CONTROL_SLOT || next->is_fed || !next->op ||
			    next->op->is_stateful)
				continue;
			unsigned known =
				GPOINTER_TO_UINT(g_hash_table_lookup(known_inputs, next)) + 1;
			g_hash_table_insert(known_inputs, next, GUINT_TO_POINTER(known));
			if (known == next->data_inputs)
				g_ptr_array_add(constants, next);
		}
	}
}

bool gt_plan_body_fill(struct gt_plan_body *body, const struct gt_plan *plan,
		       const struct gt_plan_roots *roots, GError **error)
{
	g_autoptr(GHashTable) arguments = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GHashTable) nodes = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) needed = g_ptr_array_new();
	struct names names = { arguments, nodes };
	if (!add_nodes(body, plan, &names, error)) {
		if (body->name)
			g_prefix_error(error, "in function %s, ", body->name);
		return false;
	}
	if (body->function)
		need_results(body, &names, needed);
	else if (!need_roots(body, &names, roots, needed, error))
		return false;
	gt_each(struct gt_plan_node, node, needed)
		for (unsigned i = 0; !node->is_fed && i < node->inputs->len; i++)
			need(needed, node->inputs->pdata[i]);
	mark_constants(body);
	return true;
}
