/*
 * A DSO: a library or program as the dynamic loader sees it. It is read through its segments, so
 * stripped files work too.
 */
#ifndef GT_LOADER_DSO_H
#define GT_LOADER_DSO_H
#include "common/elf/machine.h"

struct gt_symbol_version {
	const char *name;
	const char *file; /**< The library that must define it; NULL if this DSO does. */
	bool is_weak;
};

struct gt_imports {
	GArray *references;  /**< The symbols that relocations use, in binding order. */
	GArray *static_tls;  /**< References to others' variables that must be in static TLS. */
	bool has_static_tls; /**< Its own variables must be in static TLS. */
	bool has_tls_descriptors; /**< Its own variables go into static TLS if there is room. */
};

/** Strings point into the file. Any member that the file lacks is zero. */
struct gt_dso {
	struct gt_elf *file;
	struct gt_machine machine;
	bool is_program;
	bool is_dynamic;
	bool wants_executable_stack;
	bool has_packed_relocations; /**< DT_RELR. */
	const char *soname, *rpath, *runpath, *interpreter;
	GPtrArray *needed;
	uint64_t flags, flags_1;
	uint64_t tls_bytes;
	int x86_level;	  /**< The x86-64 level that its note asks for, from 1 to 4. */
	GArray *versions; /**< Of gt_symbol_version, by index. Unused indices have no name. */

	const char *strings;
	size_t string_bytes;
	Elf_Data *symbols, *symbol_versions, *gnu_hash, *sysv_hash;
	struct gt_relocations {
		Elf_Data *entries;
		size_t first; /**< Relocations before this index name no symbol. */
	} relocations[3];
	GArray *undefined;	   /**< Private: use gt_dso_undefined(). */
	struct gt_imports imports; /**< Private: use gt_dso_imports(). */
};

/** Errors start with @p name, and say what kind of file it is instead. */
struct gt_dso *gt_dso_open(const char *path, const char *name, GError **error);
struct gt_dso *gt_dso_ref(struct gt_dso *object);
void gt_dso_unref(struct gt_dso *object);
typedef struct gt_dso gt_dso;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gt_dso, gt_dso_unref)

/** The string at @p offset in the dynamic string table, or NULL if that is past its end. */
const char *gt_dso_string(const struct gt_dso *object, uint64_t offset);

/** Give back the memory that reading has mapped in. Pointers stay good. */
void gt_dso_release_pages(const struct gt_dso *object);

#endif
