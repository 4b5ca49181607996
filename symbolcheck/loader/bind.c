#include "symbolcheck/loader/bind.h"

#include "common/base/text.h"
#include "common/installed/framework_files.h"

static void add_obstacle(GPtrArray *list, struct gt_obstacle obstacle)
{
	g_ptr_array_add(list, g_memdup2(&obstacle, sizeof obstacle));
}

static void check_versions(struct gt_load *load, struct gt_loaded_dso *loaded)
{
	const GArray *versions = loaded->object->versions;
	for (unsigned i = 0; !load->process->interpreter->musl_path && i < versions->len; i++) {
		const struct gt_symbol_version *version =
			&g_array_index(versions, struct gt_symbol_version, i);
		struct gt_loaded_dso *provider =
			version->name && version->file ? gt_load_find(load, version->file) : NULL;
		if (provider && !version->is_weak &&
		    !gt_dso_defines_version(provider->object, version->name))
			add_obstacle(load->missing_versions,
				     (struct gt_obstacle){ .name = version->name,
							   .needed_by = loaded,
							   .provider = provider });
	}
}

static struct gt_loaded_dso *resolve(const struct gt_load *load, const struct gt_loaded_dso *asker,
				     const struct gt_reference *reference)
{
	// musl ignores the version that is asked for.
	struct gt_reference wanted = *reference;
	wanted.version = load->process->interpreter->musl_path ? NULL : wanted.version;
	gt_each(struct gt_loaded_dso, loaded, load->scope)
		if (!(reference->is_copied && loaded == asker) &&
		    gt_dso_provides(loaded->object, &wanted))
			return loaded;
	return NULL;
}

/*
 * Whether a library or interpreter that is not at hand would define the symbol. System libraries
 * version all their exports, except for libz and libexpat.
 */
static bool is_assumed_present(const struct gt_load *load, const struct gt_reference *reference)
{
	const struct gt_simulated_process *process = load->process;
	if (process->assumes_python && GT_MATCHES(reference->name, "Py*", "_Py*"))
		return true;
	if (!process->assumes_system)
		return false;
	if (reference->version)
		return reference->version->file && !gt_load_find(load, reference->version->file);
	gt_each(char, name, load->assumed)
		if (GT_MATCHES(name, "libz.*", "libexpat.*"))
			return !GT_MATCHES(reference->name, "_Z*") &&
			       !gt_framework_files_of_symbol(reference->name);
	return false;
}

static bool is_missing(const struct gt_load *load, const struct gt_loaded_dso *loaded,
		       const struct gt_reference *reference)
{
	return !reference->is_weak && !resolve(load, loaded, reference) &&
	       !is_assumed_present(load, reference);
}

static void check_symbols(struct gt_load *load, struct gt_loaded_dso *loaded)
{
	// Relocations are many, and matter only if something is missing.
	const GArray *references = gt_dso_undefined(loaded->object);
	bool is_whole = true;
	for (unsigned i = 0; is_whole && i < references->len; i++)
		is_whole = !is_missing(load, loaded,
				       &g_array_index(references, struct gt_reference, i));
	if (is_whole)
		return;
	references = gt_dso_imports(loaded->object)->references;
	for (unsigned i = 0; i < references->len; i++) {
		const struct gt_reference *reference =
			&g_array_index(references, struct gt_reference, i);
		if (is_missing(load, loaded, reference))
			add_obstacle(load->missing_symbols,
				     (struct gt_obstacle){ .name = reference->name,
							   .needed_by = loaded,
							   .reference = reference });
	}
}

void gt_load_check_versions(struct gt_load *load, bool only_top)
{
	gt_each(struct gt_loaded_dso, loaded, load->added)
		if (!only_top || loaded == load->top)
			check_versions(load, loaded);
}

void gt_load_bind(struct gt_load *load, bool only_top)
{
	if (load->missing_libraries->len)
		return;
	gt_load_check_versions(load, only_top);
	// Dependencies are relocated first.
	for (unsigned i = load->added->len; i-- > 0 && !load->missing_versions->len;)
		if (!only_top || load->added->pdata[i] == load->top)
			check_symbols(load, load->added->pdata[i]);
}

bool gt_load_succeeds(const struct gt_load *load)
{
	return !load->missing_libraries->len && !load->missing_versions->len &&
	       !load->missing_symbols->len;
}

struct gt_loaded_dso *gt_load_provider(const struct gt_load *load, const char *name)
{
	struct gt_reference reference = gt_reference_to(name);
	return resolve(load, NULL, &reference);
}

const char *gt_loaded_dso_import(const struct gt_loaded_dso *loaded, const char *glob)
{
	const GArray *references = gt_dso_imports(loaded->object)->references;
	for (unsigned i = 0; i < references->len; i++) {
		const char *name = g_array_index(references, struct gt_reference, i).name;
		if (GT_MATCHES(name, glob))
			return name;
	}
	return NULL;
}

static void add_holder(GPtrArray *holders, const struct gt_load *load, struct gt_loaded_dso *loaded)
{
	const struct gt_load *start = gt_at(load->process->loads, 0);
	if (loaded && loaded->object->tls_bytes && !gt_contains(holders, loaded) &&
	    !(start && gt_contains(start->added, loaded)))
		g_ptr_array_add(holders, loaded);
}

GPtrArray *gt_load_static_tls(struct gt_load *load)
{
	GPtrArray *holders = g_ptr_array_new();
	gt_each(struct gt_loaded_dso, loaded, load->added) {
		// The linkers for x86-64 do set the flag, which saves reading the relocations.
		if (loaded->object->machine.processor == EM_X86_64 &&
		    !(loaded->object->flags & DF_STATIC_TLS))
			continue;
		const struct gt_imports *imports = gt_dso_imports(loaded->object);
		if (imports->has_static_tls)
			add_holder(holders, load, loaded);
		for (unsigned i = 0; i < imports->static_tls->len; i++)
			add_holder(holders, load,
				   resolve(load, loaded,
					   &g_array_index(imports->static_tls, struct gt_reference,
							  i)));
	}
	return holders;
}

static void add_after_dependencies(GPtrArray *order, GHashTable *left, struct gt_loaded_dso *loaded)
{
	if (!g_hash_table_remove(left, loaded))
		return;
	for (unsigned i = loaded->dependencies->len; i-- > 0;)
		add_after_dependencies(order, left, loaded->dependencies->pdata[i]);
	g_ptr_array_add(order, loaded);
}

GPtrArray *gt_load_relocation_order(const struct gt_load *load)
{
	GPtrArray *order = g_ptr_array_new();
	g_autoptr(GHashTable) left = g_hash_table_new(NULL, NULL);
	gt_each(struct gt_loaded_dso, loaded, load->added)
		g_hash_table_add(left, loaded);
	for (unsigned i = load->added->len; i-- > 0;)
		add_after_dependencies(order, left, load->added->pdata[i]);
	return order;
}
