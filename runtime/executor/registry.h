/* Kernels by op and element type: the built-in ones, and those of plugins. */
#ifndef EX_REGISTRY_H
#define EX_REGISTRY_H
#include "runtime/executor/kernel.h"

enum {
	EX_MAX_PLUGINS = 16
};

/** All zero is a registry of the built-in kernels. Only ex_registry_find() is thread-safe. */
struct ex_registry {
	struct {
		const struct ex_kernel *kernels;
		void *library;
	} plugins[EX_MAX_PLUGINS];
	size_t plugin_count;
};

extern const struct ex_kernel ex_flow_kernels[], ex_math_kernels[], ex_resource_kernels[],
	ex_rendezvous_kernels[];

/** Add all of a plugin's kernels or, if one is already there, none. @p plugin is borrowed. */
bool ex_registry_add(struct ex_registry *registry, const struct ex_plugin *plugin,
		     struct ex_error *error);

/** Load a shared library and add the kernels of its plugin. */
bool ex_registry_load(struct ex_registry *registry, const char *path, struct ex_error *error);

/** NULL if there is none. */
const struct ex_kernel *ex_registry_find(const struct ex_registry *registry, const char *op,
					 enum ex_type type);

/** Tell graphtop of every kernel. */
void ex_registry_report(const struct ex_registry *registry);

void ex_registry_clear(struct ex_registry *registry);

#endif
