#include "inspector/kernels/match.h"

#include <inttypes.h>
#include <string.h>

#include "common/freestanding/glob.h"

const char *gt_attribute_value(const GPtrArray *attributes, const char *name)
{
	for (unsigned i = attributes ? attributes->len : 0; i-- > 0;) {
		const struct gt_attribute *attribute = attributes->pdata[i];
		if (g_str_equal(attribute->name, name))
			return attribute->value;
	}
	return NULL;
}

static bool is_among(const char *choices, const char *value, size_t length)
{
	for (const char *choice = choices;; choice++) {
		size_t size = strcspn(choice, "|");
		if (size == length && memcmp(choice, value, length) == 0)
			return true;
		choice += size;
		if (!*choice)
			return false;
	}
}

bool gt_attribute_is_allowed(const char *choices, const char *value)
{
	if (!value || g_str_equal(value, GT_ANY_VALUE) || g_str_equal(choices, GT_ANY_VALUE))
		return true;
	if (*value != '[' || !g_str_has_suffix(value, "]"))
		return is_among(choices, value, strlen(value));
	for (const char *element = value + 1; *element && *element != ']'; element++) {
		size_t length = strcspn(element, "|]");
		if (!is_among(choices, element, length))
			return false;
		element += length;
	}
	return true;
}

const char *gt_attribute_kernel_label(const GPtrArray *attributes)
{
	const char *label = gt_attribute_value(attributes, GT_LABEL_ATTRIBUTE);
	return label && *label ? label : NULL;
}

static bool fits(const struct gt_kernel *kernel, const char *device_type,
		 const GPtrArray *attributes)
{
	if ((kernel->device && device_type && !g_str_equal(kernel->device, device_type)) ||
	    (attributes && g_strcmp0(kernel->label, gt_attribute_kernel_label(attributes)) != 0))
		return false;
	gt_each(struct gt_attribute, constraint, kernel->attributes)
		if (!gt_attribute_is_allowed(constraint->value,
					     gt_attribute_value(attributes, constraint->name)))
			return false;
	return true;
}

static void add_best(GPtrArray *best, const GPtrArray *kernels, const char *device_type,
		     const GPtrArray *attributes)
{
	// Among the default kernels, TensorFlow does not look at priorities.
	bool is_ranked = g_strcmp0(device_type, GT_DEFAULT_DEVICE) != 0;
	gt_each(struct gt_kernel, kernel, kernels) {
		const struct gt_kernel *leader = is_ranked ? gt_at(best, 0) : NULL;
		if ((leader && kernel->priority < leader->priority) ||
		    !fits(kernel, device_type, attributes))
			continue;
		if (leader && kernel->priority > leader->priority)
			g_ptr_array_set_size(best, 0);
		g_ptr_array_add(best, kernel);
	}
}

GPtrArray *gt_kernel_best_matches(const GPtrArray *kernels, const char *device_type,
				  const GPtrArray *attributes)
{
	GPtrArray *best = g_ptr_array_new();
	add_best(best, kernels, device_type, attributes);
	// The devices on which XLA traces a graph have no default kernels.
	if (!best->len && !GT_MATCHES(device_type, "XLA_*_JIT"))
		add_best(best, kernels, GT_DEFAULT_DEVICE, attributes);
	return best;
}

char *gt_attribute_choices_text(const char *choices)
{
	g_auto(GStrv) values = g_strsplit(choices, "|", -1);
	int64_t first = 0, number = 0;
	unsigned count = 0;
	for (; values[count]; count++) {
		if (!g_ascii_string_to_signed(values[count], 10, 0, INT32_MAX, &number, NULL) ||
		    (count && number != first + count))
			return g_strdup(choices);
		first = count ? first : number;
	}
	return count > 2 ? g_strdup_printf("%" PRId64 "-%" PRId64, first, number)
			 : g_strdup(choices);
}

char *gt_kernel_constraints(const struct gt_kernel *kernel)
{
	GString *text = g_string_new(NULL);
	gt_each(struct gt_attribute, constraint, kernel->attributes) {
		g_autofree char *choices = gt_attribute_choices_text(constraint->value);
		g_string_append_printf(text, "%s%s=%s", text->len ? ", " : "", constraint->name,
				       choices);
	}
	if (kernel->label)
		g_string_append_printf(text, "%slabel %s", text->len ? ", " : "", kernel->label);
	if (kernel->priority)
		g_string_append_printf(text, "%spriority %" PRId64, text->len ? ", " : "",
				       kernel->priority);
	return g_string_free(text, FALSE);
}

char *gt_kernel_text(const struct gt_kernel *kernel)
{
	g_autofree char *constraints = gt_kernel_constraints(kernel);
	const char *parts[] = { kernel->device, constraints, kernel->name };
	GString *text = g_string_new(NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		if (parts[i] && *parts[i])
			g_string_append_printf(text, "%s%s", text->len ? " " : "", parts[i]);
	return g_string_free(text, FALSE);
}

/* One part of a name, between slashes. This runs for each node, so it uses no globs. */
static void parse_part(struct gt_device *device, char *part)
{
	if (g_str_has_prefix(part, "device:"))
		part += strlen("device:");
	const char *key = strsep(&part, ":"), *value = part ? part : "";
	if (is_among("job|replica|task", key, strlen(key))) {
		const char *here = g_str_equal(key, "job") ? "localhost|*" : "0|*";
		device->is_remote |= !is_among(here, value, strlen(value));
		return;
	}
	if (!*key)
		return;
	g_ascii_string_to_signed(value, 10, 0, INT32_MAX, &device->index, NULL);
	if (!g_str_equal(key, "*"))
		g_strlcpy(device->type, key, sizeof device->type);
	for (char *at = device->type; *at && is_among("cpu|gpu|tpu", key, strlen(key)); at++)
		*at = g_ascii_toupper(*at);
}

struct gt_device gt_device_parse(const char *name)
{
	struct gt_device device = { .index = GT_ABSENT };
	g_autofree char *copy = g_strdup(name);
	for (char *rest = copy; rest;)
		parse_part(&device, strsep(&rest, "/"));
	return device;
}
