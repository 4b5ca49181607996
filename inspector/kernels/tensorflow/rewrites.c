/* Finding the optimiser's patterns in a model, and checking the nodes that it makes of them. */
#include <string.h>

#include "common/base/text.h"
#include "inspector/kernels/match.h"
#include "inspector/kernels/tensorflow/body.h"
#include "inspector/kernels/tensorflow/checker.h"
#include "inspector/kernels/tensorflow/folding.h"
#include "inspector/kernels/tensorflow/patterns.h"

enum {
	MOST_HOPS = 256,
	ANY_PORT = -1,
};

struct rewriter {
	const struct gt_checker *checker;
	GHashTable *claimed; /**< Nodes that a pattern has consumed. */
};

static const struct gt_plan_use *only_use(const struct gt_plan_node *node, int port)
{
	const struct gt_plan_use *only = NULL;
	for (unsigned i = 0; i < node->uses->len; i++) {
		const struct gt_plan_use *use = &g_array_index(node->uses, struct gt_plan_use, i);
		if ((use->consumer && !use->consumer->is_needed) ||
		    (port != ANY_PORT && use->port != port))
			continue;
		if (only || use->slot == GT_CONTROL_SLOT)
			return NULL;
		only = use;
	}
	return only;
}

/* Identities are pruned and calls are inlined before patterns are looked for. */
static struct gt_plan_node *only_consumer(const struct gt_plan_node *node)
{
	for (int hops = 0, port = ANY_PORT; node && hops < MOST_HOPS; hops++) {
		const struct gt_plan_use *use = only_use(node, port);
		if (!use)
			return NULL;
		port = use->consumer ? ANY_PORT : use->slot;
		if (!use->consumer)
			node = node->body->caller;
		else if (use->consumer->callee)
			node = gt_at(use->consumer->callee->arguments, use->slot);
		else if (gt_plan_node_is_pruned(use->consumer))
			node = use->consumer;
		else
			return use->consumer;
	}
	return NULL;
}

/*
 * The next node of a chain, past those that constant folding removes. A batch norm is the
 * exception: the optimiser has taken it apart before it folds constants.
 */
static struct gt_plan_node *successor(const struct gt_plan_node *node)
{
	struct gt_plan_node *first = only_consumer(node), *next = first;
	for (int hops = 0; next && hops < MOST_HOPS; hops++) {
		if (!gt_plan_node_adds_zeros(next) && !gt_plan_node_scales_filter(next, node))
			return GT_MATCHES(next->def->op, "FusedBatchNorm*") ? first : next;
		next = only_consumer(next);
	}
	return NULL;
}

static bool matches_step(const struct rewriter *rewriter, const struct gt_plan_node *node,
			 const char *step)
{
	return node && node->op && node->choice && node->is_needed &&
	       gt_attribute_is_allowed(step + strspn(step, "?+"), node->op->name) &&
	       !node->is_fed && !node->choice->is_problem && !node->body->is_compiled &&
	       !g_hash_table_contains(rewriter->claimed, node) && !gt_plan_node_adds_zeros(node);
}

static bool find_chain(const struct rewriter *rewriter, const struct gt_grappler_pattern *pattern,
		       struct gt_plan_node *node, GPtrArray *chain)
{
	if ((pattern->pass && node->is_constant) ||
	    !matches_step(rewriter, node, pattern->steps[0]) ||
	    (pattern->types &&
	     !gt_attribute_is_allowed(pattern->types, gt_attribute_value(node->attributes, "T"))))
		return false;
	g_ptr_array_set_size(chain, 0);
	for (size_t i = 0; i < GT_MOST_PATTERN_STEPS && pattern->steps[i]; i++) {
		const char *step = pattern->steps[i];
		if (*step != '?' && !matches_step(rewriter, node, step))
			return false;
		for (bool more = true; more && matches_step(rewriter, node, step);) {
			g_ptr_array_add(chain, node);
			node = successor(node);
			more = *step == '+' && chain->len < MOST_HOPS;
		}
	}
	return !pattern->applies || pattern->applies(chain);
}

static char *advise(const struct gt_grappler_pattern *pattern, const char *op)
{
	GString *text = g_string_new(NULL);
	if (pattern->pass) {
		// ConfigProto.graph_options { rewrite_options { OPTION: OFF } }
		unsigned tag = pattern->pass->field << 3;
		g_string_printf(text,
				"Turn %s off in the session's configuration.\n"
				"Python: config = tf.compat.v1.ConfigProto(); "
				"config.graph_options.rewrite_options.%s = 2  # OFF\n"
				"Python without a session: "
				"tf.config.optimizer.set_experimental_options({\"%s\": False})\n"
				"C: TF_SetConfig(options, \"\\x52\\x04\\x52\\x02\\x%02x\\x02\", 6, "
				"status);\n"
				"Go: &tf.SessionOptions{Config: []byte{0x52, 0x04, 0x52, 0x02, "
				"0x%02x, 0x02}}\n",
				pattern->pass->option, pattern->pass->option, pattern->pass->option,
				tag, tag);
	}
	g_string_append_printf(text, "%s the kernel of %s to the build%s%s.",
			       pattern->pass ? "Or add" : "Add", op, pattern->source ? ": " : "",
			       pattern->source ? pattern->source : "");
	return g_string_free(text, FALSE);
}

static void report_missing(const struct gt_checker *checker,
			   const struct gt_grappler_pattern *pattern, const GPtrArray *chain,
			   struct gt_kernel_choice *choice, const GPtrArray *attributes)
{
	const struct gt_op *op = gt_registry_op(checker->registry, choice->op);
	g_autofree char *values = gt_op_constrained_attributes(op, attributes);
	g_autofree char *summary =
		g_strdup_printf("no %s kernel for %s%s, which the optimiser will create",
				choice->device, op->name, values);
	struct gt_finding *finding =
		gt_kernel_report_finding(checker->report, "kernel-missing-after-rewrite",
					 GT_SEVERITY_ERROR, op->name, summary);
	g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(g_free);
	gt_each(struct gt_plan_node, node, chain) {
		g_ptr_array_add(finding->nodes, g_strdup(node->def->name));
		g_ptr_array_add(sources,
				g_strdup_printf("%s (%s)", node->def->name, node->def->op));
	}
	if (finding->advice)
		return;
	g_autofree char *list = gt_text_list(sources, GT_MOST_PATTERN_STEPS);
	gt_finding_add_evidence(finding, "The optimiser makes it of %s%s%s.", list,
				choice->function ? ", in function " : "",
				choice->function ? choice->function : "");
	gt_op_explain_mismatch(finding, op, choice->device, attributes);
	finding->advice = advise(pattern, op->name);
}

/*
 * Add the node that replaces @p chain. It has the name of the last node and the types of the first.
 */
static struct gt_kernel_choice *introduce(const struct gt_checker *checker, const struct gt_op *op,
					  const GPtrArray *chain, const GPtrArray *attributes)
{
	const struct gt_plan_node *last = chain->pdata[chain->len - 1];
	struct gt_kernel_choice *choice = gt_kernel_report_add_node(
		checker->report, last->def->name, op->name, last->body->name);
	g_autoptr(GPtrArray) fitting =
		gt_kernel_best_matches(op->kernels, last->choice->device, attributes);
	choice->device = last->choice->device;
	choice->kernels = op->kernels;
	choice->chosen = fitting->len == 1 ? fitting->pdata[0] : NULL;
	choice->remark = choice->chosen ? NULL : fitting->len ? "several fit" : "no kernel";
	choice->is_problem = !fitting->len;
	choice->introduced_from = g_ptr_array_new();
	gt_each(struct gt_plan_node, node, chain)
		g_ptr_array_add(choice->introduced_from, (char *)node->choice->name);
	return choice;
}

static GPtrArray *types_of(const struct gt_plan_node *node, bool is_onednn_op)
{
	GPtrArray *types = gt_plan_attributes_new(NULL, NULL, 0);
	gt_each(struct gt_attribute, attribute, node->attributes)
		if (GT_MATCHES(attribute->name, "[TU]", "Tpaddings") && *attribute->value != '[')
			gt_plan_attributes_add(types, attribute->name, g_strdup(attribute->value),
					       NULL);
	if (is_onednn_op)
		gt_plan_attributes_add(types, GT_LABEL_ATTRIBUTE, g_strdup(GT_ONEDNN_LABEL), NULL);
	return types;
}

static void note_replacement(const struct gt_checker *checker, struct gt_kernel_choice *choice,
			     const char *ops)
{
	if (g_strcmp0(choice->remark, GT_MAY_REFUSE) == 0)
		return;
	g_autofree char *remark = g_strconcat("becomes ", ops, NULL);
	choice->remark = gt_kernel_report_keep(checker->report, g_strdelimit(remark, "|", '+'));
}

/* A last pass swaps ops for oneDNN's, but only those that have a kernel. */
static bool swap_for_onednn(const struct gt_checker *checker, struct gt_kernel_choice *choice,
			    const GPtrArray *chain)
{
	const char *type =
		gt_attribute_value(((struct gt_plan_node *)*chain->pdata)->attributes, "T");
	if (!checker->registry->uses_onednn || !g_str_equal(choice->device, "CPU") ||
	    g_strcmp0(type, "float") != 0)
		return false;
	const struct gt_op *op = NULL;
	for (size_t i = 0; !op && i < GT_ONEDNN_NAMES; i++) {
		g_autofree char *name = gt_onednn_name(choice->op, i);
		op = gt_registry_op(checker->registry, name);
	}
	if (!op || GT_MATCHES(choice->op, "*Transpose", "*Grad*", "*Backprop*"))
		return false;
	g_autoptr(GPtrArray) types = types_of(chain->pdata[0], true);
	g_autoptr(GPtrArray) fitting = gt_kernel_best_matches(op->kernels, "CPU", types);
	if (!fitting->len)
		return false;
	introduce(checker, op, chain, types);
	note_replacement(checker, choice, op->name);
	choice->is_problem = false;
	return true;
}

/* Add and check one created node. @p type is its T, or NULL for the T of the first node. */
static void create(const struct gt_checker *checker, const struct gt_grappler_pattern *pattern,
		   const struct gt_op *op, const GPtrArray *chain, const char *type)
{
	g_autoptr(GPtrArray) types =
		types_of(chain->pdata[0], g_str_has_prefix(op->name, "_MklNative"));
	if (type)
		gt_plan_attributes_add(types, "T", g_strdup(type), NULL);
	struct gt_kernel_choice *choice = introduce(checker, op, chain, types);
	if (!swap_for_onednn(checker, choice, chain) && choice->is_problem)
		report_missing(checker, pattern, chain, choice, types);
}

/* Control flow is lowered to nodes for each value that goes in, whatever its type. */
static void create_per_type(const struct gt_checker *checker,
			    const struct gt_grappler_pattern *pattern, const struct gt_op *op,
			    const GPtrArray *chain)
{
	const struct gt_plan_node *node = chain->pdata[0];
	const char *list = gt_attribute_value(node->attributes, pattern->type_list);
	g_auto(GStrv) words = g_strsplit_set(list ? list : "", "[|]", -1);
	g_autoptr(GPtrArray) types = g_ptr_array_new_with_free_func(g_free);
	for (char **word = words; *word; word++)
		if (**word)
			gt_text_add_once(types, *word);
	gt_each(char, type, types)
		create(checker, pattern, op, chain, type);
	if (!types->len)
		create(checker, pattern, op, chain, NULL);
}

static void apply(const struct rewriter *rewriter, const struct gt_grappler_pattern *pattern,
		  const GPtrArray *ops, const GPtrArray *chain)
{
	const struct gt_checker *checker = rewriter->checker;
	gt_each(struct gt_plan_node, node, chain)
		if (pattern->pass && !g_str_equal(node->choice->device, "CPU")) {
			gt_kernel_report_add_gap(
				checker->report, "the ops that the optimiser creates",
				"they are predicted for the CPU only",
				"run the model once, and use `graphtop kernels PID`");
			return;
		}
	gt_each(struct gt_plan_node, node, chain) {
		g_hash_table_add(rewriter->claimed, node);
		note_replacement(checker, node->choice, pattern->creates);
	}
	gt_each(struct gt_op, op, ops)
		if (pattern->type_list && gt_op_attribute(op, "T"))
			create_per_type(checker, pattern, op, chain);
		else
			create(checker, pattern, op, chain, NULL);
}

/*
 * The ops that @p pattern creates, or NULL if this runtime does not apply it. TensorFlow discards a
 * rewrite to an op that it does not define.
 */
static GPtrArray *created_ops(const struct gt_checker *checker,
			      const struct gt_grappler_pattern *pattern)
{
	const struct gt_registry *registry = checker->registry;
	if (pattern->onednn == (registry->uses_onednn ? GT_ONEDNN_OFF : GT_ONEDNN_ON) ||
	    (pattern->since && strverscmp(registry->version, pattern->since) < 0) ||
	    (pattern->pass && checker->plan->bodies->len == 1 &&
	     !gt_plan_is_optimised(checker->plan)))
		return NULL;
	g_autoptr(GPtrArray) ops = g_ptr_array_new();
	g_auto(GStrv) names = g_strsplit(pattern->creates, "|", -1);
	for (char **name = names; *name; name++)
		g_ptr_array_add(ops, (void *)gt_registry_op(registry, *name));
	return gt_contains(ops, NULL) ? NULL : g_steal_pointer(&ops);
}

void gt_checker_predict_rewrites(const struct gt_checker *checker)
{
	g_autoptr(GHashTable) claimed = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) nodes = g_ptr_array_new();
	g_autoptr(GPtrArray) chain = g_ptr_array_new();
	struct rewriter rewriter = { checker, claimed };
	gt_each(struct gt_plan_body, body, checker->plan->bodies)
		g_ptr_array_extend(nodes, body->nodes, NULL, NULL);
	for (const struct gt_grappler_pattern *pattern = gt_grappler_patterns; pattern->creates;
	     pattern++) {
		g_autoptr(GPtrArray) ops = created_ops(checker, pattern);
		for (unsigned i = 0; ops && i < nodes->len; i++)
			if (find_chain(&rewriter, pattern, nodes->pdata[i], chain))
				apply(&rewriter, pattern, ops, chain);
	}
	gt_each(struct gt_plan_node, node, nodes)
		if (!node->is_constant && matches_step(&rewriter, node, node->def->op)) {
			g_ptr_array_set_size(chain, 0);
			g_ptr_array_add(chain, node);
			swap_for_onednn(checker, node->choice, chain);
		}
}
