/* A .proto file that is compiled into both sides: protobuf aborts when it is registered again. */
#include <string.h>

#include "common/base/text.h"
#include "symbolcheck/causes/contents.h"
#include "symbolcheck/causes/hazards.h"
#include "symbolcheck/loader/bind.h"

enum {
	LONGEST_NAME = 127 /**< Its length is then one byte. */
};

/*
 * Finds .proto names in serialized descriptors, where the name is field 1 and another field
 * follows.
 */
static void add_files(GHashTable *files, const struct gt_dso *object)
{
	size_t size;
	const char *bytes = gt_dso_section_bytes(object, "protodesc_cold", &size);
	bytes = bytes ? bytes : gt_dso_section_bytes(object, ".rodata", &size);
	for (const char *at = bytes;
	     at && (at = memmem(at, size - (size_t)(at - bytes), ".proto", 6));) {
		const char *end = at += strlen(".proto"), *start = end;
		while (start - bytes > 2 && end - start < LONGEST_NAME &&
		       !(start[-2] == '\n' && start[-1] == end - start) &&
		       g_ascii_isgraph(start[-1]))
			start--;
		if (start - bytes >= 2 && start[-2] == '\n' && start[-1] == end - start &&
		    end < bytes + size && *end && strchr("\x12\x1a\"*2", *end))
			g_hash_table_add(files, g_strndup(start, (size_t)(end - start)));
	}
	gt_dso_release_pages(object);
}

static const char *registration(const struct gt_loaded_dso *loaded)
{
	const char *symbol = gt_dso_symbol_containing(loaded->object, "AddDescriptors");
	return symbol ? symbol
		      : gt_dso_symbol_containing(loaded->object, "InternalAddGeneratedFile");
}

/*
 * If the runtime's symbols are global, its descriptor table replaces the plugin's, which is
 * harmless.
 */
static bool is_interposed(const struct gt_load *load, const struct gt_loaded_dso *owner,
			  const char *file)
{
	g_autoptr(GString) table = g_string_new("descriptor_table_");
	for (const char *at = file; *at; at++)
		g_string_append_printf(table, g_ascii_isalnum(*at) ? "%c" : "_%02x", *at);
	return gt_dso_exports(owner->object, table->str) &&
	       gt_load_provider(load, table->str) != owner;
}

static struct gt_finding *compare(const struct gt_load *load, const struct gt_loaded_dso *owner,
				  GHashTable *ours, const struct gt_loaded_dso *other)
{
	g_autoptr(GHashTable) theirs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	add_files(theirs, other->object);
	g_autoptr(GPtrArray) both = g_ptr_array_new();
	g_autoptr(GList) files = g_list_sort(g_hash_table_get_keys(ours), (GCompareFunc)strcmp);
	for (GList *file = files; file; file = file->next)
		if (g_hash_table_contains(theirs, file->data) &&
		    !is_interposed(load, owner, file->data))
			g_ptr_array_add(both, file->data);
	if (!both->len)
		return NULL;
	g_autofree char *list = gt_text_list(both, 3);
	return gt_finding_printf(
		"duplicate-proto", GT_SEVERITY_ERROR,
		g_strdup_printf("Leave the .pb.cc of %s out of %s, and use the runtime's. If it "
				"is a file of your own, rename it.",
				list, owner->name),
		"%s and %s both register %s with one protobuf, which will abort with "
		"\"File already exists in database\".",
		owner->name, other->name, list);
}

static struct gt_finding *check(const struct gt_load *load, const struct gt_loaded_dso *owner)
{
	const char *symbol = gt_loaded_dso_import(owner, "*8protobuf*AddDescriptors*");
	symbol = symbol ? symbol
			: gt_loaded_dso_import(owner, "*8protobuf*InternalAddGeneratedFile*");
	const struct gt_loaded_dso *pool = symbol ? gt_load_provider(load, symbol) : NULL;
	if (!pool || gt_contains(load->added, pool))
		return NULL;
	g_autoptr(GHashTable) ours = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	add_files(ours, owner->object);
	struct gt_finding *finding = NULL;
	gt_each(struct gt_loaded_dso, other, load->process->objects) {
		bool shares_pool = other == pool || gt_contains(other->dependencies, pool);
		if (!finding && g_hash_table_size(ours) && shares_pool && registration(other))
			finding = compare(load, owner, ours, other);
	}
	return finding;
}

struct gt_finding *gt_hazard_duplicate_proto(const struct gt_load *load)
{
	struct gt_finding *finding = NULL;
	gt_each(struct gt_loaded_dso, owner, load->added)
		finding = finding ? finding : check(load, owner);
	return finding;
}
