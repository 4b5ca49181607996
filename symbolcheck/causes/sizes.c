/* Types that both sides took from one header, and that came out with different sizes. */
#include <dwarf.h>
#include <string.h>

#include "common/base/text.h"
#include "symbolcheck/causes/hazards.h"

enum {
	DEEPEST_SCOPE = 32,
	MOST_ENTRIES = 1 << 24, /**< The most DWARF entries to read in one file. */
	TYPES_SHOWN = 5,
};

struct walk {
	GHashTable *sizes;	/**< The sizes of the plugin's types, by "name in header". */
	GHashTable *names;	/**< Their unqualified names, to skip other entries quickly. */
	GPtrArray *differences; /**< NULL while the plugin is read. */
	GString *scope;
	unsigned entries;
};

static void note_type(struct walk *walk, Dwarf_Die *die, const char *name)
{
	if (walk->differences && !g_hash_table_contains(walk->names, name))
		return;
	int size = dwarf_bytesize(die);
	const char *file = size > 0 ? dwarf_decl_file(die) : NULL;
	if (!file ||
	    GT_MATCHES(file, "*.c", "*.cc", "*.cpp", "*.cxx", "*.cu", "*/bits/*", "*<built-in>"))
		return;
	g_autofree char *key =
		g_strdup_printf("%s%s in %s", walk->scope->str, name, gt_text_basename(file));
	int ours = GPOINTER_TO_INT(g_hash_table_lookup(walk->sizes, key));
	if (!walk->differences) {
		g_hash_table_add(walk->names, g_strdup(name));
		g_hash_table_insert(walk->sizes, g_steal_pointer(&key), GINT_TO_POINTER(size));
	} else if (ours && g_hash_table_remove(walk->sizes, key) && ours != size) {
		g_ptr_array_add(walk->differences,
				g_strdup_printf("%s has %d bytes in the plugin, and %d there.", key,
						ours, size));
	}
}

// NOLINTNEXTLINE(misc-no-recursion): scopes nest, and DEEPEST_SCOPE bounds them
static void walk_scope(struct walk *walk, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;
	for (int ended = dwarf_child(parent, &die); !ended && walk->entries++ < MOST_ENTRIES;
	     ended = dwarf_siblingof(&die, &die)) {
		int tag = dwarf_tag(&die);
		bool is_type = tag == DW_TAG_structure_type || tag == DW_TAG_class_type ||
			       tag == DW_TAG_union_type;
		const char *name = is_type || tag == DW_TAG_namespace ? dwarf_diename(&die) : NULL;
		if (!name || (depth == 0 && GT_MATCHES(name, "std", "__gnu_*")))
			continue;
		if (is_type)
			note_type(walk, &die, name);
		size_t length = walk->scope->len;
		g_string_append(g_string_append(walk->scope, name), "::");
		if (depth < DEEPEST_SCOPE)
			walk_scope(walk, &die, depth + 1);
		g_string_truncate(walk->scope, length);
	}
}

static bool has_dwarf(const struct gt_loaded_dso *loaded)
{
	GElf_Shdr header;
	return gt_elf_section(loaded->object->file, ".debug_info", &header);
}

static void walk_file(struct walk *walk, const struct gt_loaded_dso *loaded)
{
	Dwarf *dwarf = dwarf_begin_elf(loaded->object->file->elf, DWARF_C_READ, NULL);
	Dwarf_Die unit;
	walk->entries = 0;
	for (Dwarf_CU *at = NULL;
	     dwarf && !dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL);)
		if (unit.addr)
			walk_scope(walk, &unit, 0);
	dwarf_end(dwarf);
}

static struct gt_finding *describe(const struct gt_loaded_dso *plugin,
				   const struct gt_loaded_dso *other, const GPtrArray *differences)
{
	struct gt_finding *finding = gt_finding_printf(
		"type-size-mismatch", GT_SEVERITY_WARNING,
		g_strdup_printf(
			"Compile it with the headers and the -D options that %s was built with.",
			other->name),
		"%s and %s disagree on the size of %u shared type%s, so each would misread the "
		"other's objects.",
		plugin->name, other->name, differences->len, differences->len == 1 ? "" : "s");
	for (unsigned i = 0; i < MIN(differences->len, TYPES_SHOWN); i++)
		gt_finding_add_evidence(finding, "%s", (char *)differences->pdata[i]);
	return finding;
}

struct gt_finding *gt_hazard_type_sizes(const struct gt_simulated_runtime *runtime,
					const struct gt_load *load)
{
	g_autoptr(GPtrArray) others = g_ptr_array_new();
	gt_each(struct gt_loaded_dso, loaded, load->scope)
		if ((loaded == runtime->core || gt_contains(load->top->dependencies, loaded)) &&
		    !GT_MATCHES(loaded->name, "libstdc++*", "libgcc_s*", "lib[cm].so*", "ld-*",
				"python*") &&
		    has_dwarf(loaded))
			g_ptr_array_add(others, loaded);
	if (!others->len || !has_dwarf(load->top))
		return NULL;
	g_autoptr(GHashTable) sizes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) scope = g_string_new(NULL);
	g_autoptr(GPtrArray) differences = g_ptr_array_new_with_free_func(g_free);
	struct walk walk = { sizes, names, NULL, scope, 0 };
	walk_file(&walk, load->top);
	walk.differences = differences;
	gt_each(struct gt_loaded_dso, other, others) {
		walk_file(&walk, other);
		if (differences->len)
			return describe(load->top, other, differences);
	}
	return NULL;
}
