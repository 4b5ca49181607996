#include "inspector/analyze/choice.h"

#include <string.h>

static bool allows(const struct gt_attribute *constraint, const struct gt_node *node)
{
	const char *value = gt_node_attribute(node, constraint->name);
	g_auto(GStrv) allowed = g_strsplit(constraint->value, "|", -1);
	return !value || g_str_equal(constraint->value, GT_ANY_VALUE) ||
	       g_strv_contains((const char *const *)allowed, value);
}

static bool fits(const struct gt_kernel *kernel, const char *device_type,
		 const struct gt_node *node)
{
	const char *label = gt_node_attribute(node, "_kernel");
	if (!g_str_equal(kernel->op, node->op) ||
	    (kernel->device && device_type && !g_str_equal(kernel->device, device_type)) ||
	    (node->attributes->len &&
	     g_strcmp0(kernel->label, label && *label ? label : NULL) != 0))
		return false;
	gt_each(struct gt_attribute, constraint, kernel->attributes)
		if (!allows(constraint, node))
			return false;
	return true;
}

static GPtrArray *fitting_on(const struct gt_process *process, const char *device_type,
			     const struct gt_node *node)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	g_autoptr(GPtrArray) named = g_ptr_array_new();
	gt_each(struct gt_kernel, kernel, process->kernels)
		if (fits(kernel, device_type, node))
			g_ptr_array_add(g_strcmp0(kernel->name, node->kernel) == 0 ? named : all,
					kernel);
	return named->len ? g_steal_pointer(&named) : g_steal_pointer(&all);
}

GPtrArray *gt_kernels_fitting(const struct gt_process *process, const char *device,
			      const struct gt_node *node)
{
	const char *start = device ? strstr(device, "/device:") : NULL;
	const char *type = start ? start + strlen("/device:") : NULL;
	g_autofree char *device_type = type ? g_strndup(type, strcspn(type, ":")) : NULL;
	g_autoptr(GPtrArray) kernels = fitting_on(process, device_type, node);
	return kernels->len ? g_steal_pointer(&kernels) : fitting_on(process, "DEFAULT", node);
}

char *gt_kernel_constraints(const struct gt_kernel *kernel)
{
	GString *text = g_string_new(NULL);
	gt_each(struct gt_attribute, constraint, kernel->attributes)
		g_string_append_printf(text, "%s%s=%s", text->len ? ", " : "", constraint->name,
				       constraint->value);
	if (kernel->label)
		g_string_append_printf(text, "%slabel %s", text->len ? ", " : "", kernel->label);
	return g_string_free(text, FALSE);
}
