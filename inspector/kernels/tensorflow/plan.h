/*
 * A model as a runtime would set it up: the main graph and the functions that it reaches, with
 * edges, default attributes, and templates filled in. It borrows from the model and the registry.
 */
#ifndef GT_KERNELS_PLAN_H
#define GT_KERNELS_PLAN_H
#include "inspector/kernels/tensorflow/check.h"
#include "inspector/kernels/tensorflow/read/model.h"

#define GT_CONTROL_SLOT (-1)

/** An attribute that can be used as a struct gt_attribute. It owns its value but not its name. */
struct gt_plan_attribute {
	struct gt_attribute text;
	const Tf__AttrValue *source; /**< NULL for a default, or a template's unbound parameter. */
};

/** An edge, as seen from the node that produces the value. */
struct gt_plan_use {
	struct gt_plan_node *consumer; /**< NULL if the value is fetched or returned. */
	int port;
	int slot; /**< Which input, or which result of the function. */
};

struct gt_plan_node {
	const Tf__NodeDef *def; /**< NULL for an argument of a function. */
	struct gt_plan_body *body;
	const struct gt_op *op; /**< NULL if it is not registered. */
	bool names_function;	/**< Its op is the name of a function. */
	GPtrArray *attributes;	/**< Of struct gt_plan_attribute. */
	GPtrArray *inputs;	/**< Their producers: data first, then control. */
	unsigned data_inputs;
	GArray *uses;
	/** The body that it calls directly, if it is the first caller. */
	struct gt_plan_body *callee;
	/** A function that an attribute names and the model lacks. */
	const char *missing_function;
	bool is_needed, is_fed;
	bool is_port; /**< A signature names it as an input, whether or not an output uses it. */
	bool is_constant;		 /**< It depends on constants alone. */
	struct gt_kernel_choice *choice; /**< Its line in the report, if it has one. */
};

/** The main graph, or a function as called in one way. */
struct gt_plan_body {
	const Tf__FunctionDef *function; /**< NULL for the main graph. */
	const char *name;		 /**< The function's name, or NULL. */
	struct gt_plan_node *caller;	 /**< The node whose callee it is, if any. */
	GPtrArray *bindings;		 /**< The values of its template parameters. */
	const char *device;		 /**< The device that its caller asks for. */
	bool is_compiled;		 /**< XLA compiles it. */
	GPtrArray *arguments, *nodes;
};

struct gt_plan {
	const struct gt_tfmodel *model;
	const struct gt_registry *registry;
	bool is_narrowed;      /**< Only some fetches or signatures are checked. */
	GPtrArray *bodies;     /**< The main graph first. */
	GHashTable *functions; /**< Tf__FunctionDef by name. */
	GHashTable *reached;   /**< The functions that have a body. */
	GHashTable *body_keys;
	size_t node_count, function_bytes; /**< Totals over all bodies, filled or not. */
};

struct gt_plan *gt_plan_new(const struct gt_tfmodel *model, const struct gt_registry *registry,
			    const struct gt_model_options *options, GError **error);
void gt_plan_free(struct gt_plan *plan);
typedef struct gt_plan gt_plan;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_plan, gt_plan_free)

/** Whether the main graph is large enough for the optimiser to look at it. */
bool gt_plan_is_optimised(const struct gt_plan *plan);

/** The device that the node or its callers ask for, or "" if there is none. */
const char *gt_plan_node_device(const struct gt_plan_node *node);

bool gt_plan_node_is_fetched(const struct gt_plan_node *node);

/** Whether a fault in @p node would stop what the user asked about from running. */
bool gt_plan_node_is_in_scope(const struct gt_plan *plan, const struct gt_plan_node *node);

#endif
