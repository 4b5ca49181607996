#include "runtime/executor/registry.h"

#include <dlfcn.h>
#include <string.h>

static const struct ex_kernel *const built_in[] = {
	ex_flow_kernels,
	ex_math_kernels,
	ex_resource_kernels,
	ex_rendezvous_kernels,
};

static const struct ex_kernel *find_in(const struct ex_kernel *table, const char *op,
				       enum ex_type type)
{
	for (const struct ex_kernel *kernel = table; kernel->op; kernel++) {
		bool serves_type = kernel->type == type || kernel->type == EX_ANY || type == EX_ANY;
		if (serves_type && strcmp(kernel->op, op) == 0)
			return kernel;
	}
	return NULL;
}

const struct ex_kernel *ex_registry_find(const struct ex_registry *registry, const char *op,
					 enum ex_type type)
{
	const struct ex_kernel *kernel = NULL;
	for (size_t i = 0; !kernel && i < EX_COUNT(built_in); i++)
		kernel = find_in(built_in[i], op, type);
	for (size_t i = 0; !kernel && i < registry->plugin_count; i++)
		kernel = find_in(registry->plugins[i].kernels, op, type);
	return kernel;
}

bool ex_registry_add(struct ex_registry *registry, const struct ex_plugin *plugin,
		     struct ex_error *error)
{
	if (plugin->abi != EX_PLUGIN_ABI)
		return ex_fail(error, "the plugin was built for ABI %u, not %d", plugin->abi,
			       EX_PLUGIN_ABI);
	if (registry->plugin_count == EX_MAX_PLUGINS)
		return ex_fail(error, "there are already %d plugins", EX_MAX_PLUGINS);
	for (const struct ex_kernel *kernel = plugin->kernels; kernel->op; kernel++) {
		if (!kernel->run || kernel->output_count > EX_MAX_OUTPUTS)
			return ex_fail(error, "the kernel for %s is malformed", kernel->op);
		if (ex_registry_find(registry, kernel->op, kernel->type))
			return ex_fail(error, "%s already has a kernel for that type", kernel->op);
	}
	registry->plugins[registry->plugin_count++].kernels = plugin->kernels;
	return true;
}

bool ex_registry_load(struct ex_registry *registry, const char *path, struct ex_error *error)
{
	// RTLD_NOW: a missing symbol must fail here, not in the middle of a step.
	void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (!library)
		return ex_fail(error, "cannot load a plugin: %s", dlerror());

	const struct ex_plugin *plugin = dlsym(library, "ex_plugin");
	struct ex_error cause = { .message = "it does not export ex_plugin" };
	if (!plugin || !ex_registry_add(registry, plugin, &cause)) {
		dlclose(library);
		return ex_fail(error, "cannot use %s: %s", path, cause.message);
	}
	registry->plugins[registry->plugin_count - 1].library = library;
	return true;
}

static void report_table(const struct ex_kernel *table)
{
	for (const struct ex_kernel *kernel = table; kernel->op; kernel++)
		gt_rt_add_kernel(&(struct gt_rt_kernel){
			.size = sizeof(struct gt_rt_kernel),
			.op = kernel->op,
			.name = kernel->name,
			.constraints = &(struct gt_rt_attribute){ "T", ex_type_name(kernel->type) },
			.constraint_count = kernel->type != EX_ANY && kernel->type != EX_NONE,
		});
}

void ex_registry_report(const struct ex_registry *registry)
{
	for (size_t i = 0; i < EX_COUNT(built_in); i++)
		report_table(built_in[i]);
	for (size_t i = 0; i < registry->plugin_count; i++)
		report_table(registry->plugins[i].kernels);
}

void ex_registry_clear(struct ex_registry *registry)
{
	for (size_t i = 0; i < registry->plugin_count; i++) {
		if (registry->plugins[i].library)
			dlclose(registry->plugins[i].library);
	}
	*registry = (struct ex_registry){ 0 };
}
