#include "symbolcheck/causes/hazards.h"

#include <string.h>

#include "common/base/text.h"
#include "symbolcheck/causes/contents.h"
#include "symbolcheck/causes/names.h"
#include "symbolcheck/loader/bind.h"

static struct gt_finding *second_protobuf(const struct gt_load *load)
{
	const struct gt_loaded_dso *first = gt_loaded_dso_find_protobuf(load->process->objects);
	const struct gt_loaded_dso *second = gt_loaded_dso_find_protobuf(load->added);
	if (!first || !second)
		return NULL;
	// The lite library of the same release has the same layouts.
	const char *release = strstr(first->name, ".so.");
	if (release && GT_MATCHES(second->name, "libprotobuf-lite.*") &&
	    g_str_has_suffix(second->name, release))
		return NULL;
	return gt_finding_printf(
		"second-protobuf", GT_SEVERITY_WARNING,
		g_strdup_printf("Link it with %s, and with no protobuf of its own. If it "
				"must have one, hide it with `-Wl,--exclude-libs,ALL`.",
				first->name),
		"%s exports a second copy of protobuf, beside the one in %s. A message "
		"that passes between the two can crash the process.",
		second->name, first->name);
}

static struct gt_finding *second_framework(const struct gt_simulated_runtime *runtime,
					   const struct gt_load *load)
{
	const struct gt_framework_files *framework = runtime->installation->framework;
	if (!framework)
		return NULL;
	g_autoptr(GHashTable) holders = g_hash_table_new(g_str_hash, g_str_equal);
	g_hash_table_insert(holders, (char *)framework->singleton, NULL);
	gt_loaded_dso_find_hidden(load->top, holders);
	const struct gt_loaded_dso *second = g_hash_table_lookup(holders, framework->singleton);
	gt_each(struct gt_loaded_dso, loaded, load->added)
		if (gt_dso_exports(loaded->object, framework->singleton))
			second = loaded;
	if (!second)
		return NULL;
	return gt_finding_printf(
		"second-framework", GT_SEVERITY_WARNING,
		g_strdup_printf("Link it with the runtime's own %s, and leave that library out "
				"of its package (`auditwheel repair --exclude`).",
				runtime->core->name),
		"%s holds a second copy of %s. Ops that register with it stay unknown to "
		"the runtime, and the two copies may crash each other.",
		second->name, framework->name);
}

static const char *debug_sign(const struct gt_loaded_dso *plugin)
{
	if (gt_loaded_dso_import(plugin, "*8protobuf*15CheckedDestruct*"))
		return "It calls protobuf's CheckedDestruct, which only debug builds do.";
	if (gt_loaded_dso_import(plugin, "*CheckOpMessageBuilder*") &&
	    gt_dso_section_contains(plugin->object, ".rodata", "ref_.load()"))
		return "It checks TensorFlow's reference counts, which only debug builds do.";
	if (gt_loaded_dso_import(plugin, "__assert_fail") &&
	    gt_loaded_dso_import(plugin, "_ZN*10tensorflow*") &&
	    gt_dso_section_contains(plugin->object, ".rodata", "include/tensorflow/"))
		return "It has assertions in TensorFlow's headers.";
	return NULL;
}

static struct gt_finding *debug_build(const struct gt_simulated_runtime *runtime,
				      const struct gt_load *load)
{
	const char *sign = runtime->installation->framework == &gt_tensorflow_files
				   ? debug_sign(load->top)
				   : NULL;
	if (!sign)
		return NULL;
	struct gt_finding *finding = gt_finding_printf(
		"ndebug", GT_SEVERITY_WARNING, g_strdup("Compile it with `-DNDEBUG`."),
		"%s was compiled without NDEBUG, unlike releases of TensorFlow. Checks in the "
		"headers may abort on objects that the runtime made.",
		load->top->name);
	gt_finding_add_evidence(finding, "%s", sign);
	return finding;
}

static struct gt_finding *lacks_entry(const struct gt_loaded_dso *plugin, const char *entry,
				      bool is_needed)
{
	if (gt_dso_exports(plugin->object, entry))
		return NULL;
	g_autofree char *mangled = g_strdup_printf("_Z%zu%s", strlen(entry), entry);
	const char *found = gt_dso_symbol_containing(plugin->object, mangled);
	bool is_mangled = found && gt_dso_exports(plugin->object, found);
	if (!is_mangled && !is_needed)
		return NULL;
	return gt_finding_printf(
		"no-entry-point", GT_SEVERITY_WARNING,
		g_strdup_printf("Define `extern \"C\"` %s, with default visibility.", entry),
		"%s does not export %s, which the runtime calls%s%s.", plugin->name, entry,
		is_mangled ? ": it has only the C++ name " : "", is_mangled ? found : "");
}

static struct gt_finding *entry_point(const struct gt_simulated_runtime *runtime,
				      const struct gt_loaded_dso *plugin, bool is_named)
{
	g_autofree char *module =
		g_strdup_printf("PyInit_%.*s", (int)strcspn(plugin->name, "."), plugin->name);
	bool is_module = gt_dso_symbol_containing(plugin->object, "PyInit_");
	if (is_module)
		return lacks_entry(plugin, module,
				   is_named && GT_MATCHES(plugin->name, "*.cpython-*", "*.abi3.*"));
	if (runtime->installation->framework == &gt_onnxruntime_files)
		return lacks_entry(plugin, "RegisterCustomOps", is_named);
	static const char *const optional[] = { "TF_InitKernel", "TF_InitGraph", "SE_InitPlugin",
						"TF_InitPlugin" };
	struct gt_finding *finding = NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(optional) && !finding; i++)
		finding = lacks_entry(plugin, optional[i], false);
	return finding;
}

void gt_hazards_find(const struct gt_simulated_runtime *runtime, const struct gt_load *load,
		     bool is_named, GPtrArray *findings)
{
	struct gt_finding *all[] = {
		gt_hazard_duplicate_proto(load), second_framework(runtime, load),
		second_protobuf(load),		 gt_hazard_type_sizes(runtime, load),
		debug_build(runtime, load),	 entry_point(runtime, load->top, is_named),
	};
	for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
		gt_findings_add(findings, all[i]);
}
