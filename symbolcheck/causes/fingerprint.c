#include "symbolcheck/causes/fingerprint.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "common/installed/versions.h"
#include "symbolcheck/causes/contents.h"
#include "symbolcheck/causes/requirement.h"

const struct gt_trait_name gt_trait_names[GT_TRAITS] = {
	{ "runtime", "runtime" },	{ "protobuf", "protobuf" },
	{ "abseil", "Abseil" },		{ "string_abi", "std::string ABI" },
	{ "standard", "C++ standard" }, { "compiler", "compiler" },
};

/* Pieces of symbol names that show how a file was built. The first match for a trait wins. */
static const struct clue {
	enum gt_trait trait;
	bool is_for_plugins; /**< Not for runtimes, which keep symbols of old versions. */
	const char *piece, *value, *evidence;
} clues[] = {
	{ GT_TRAIT_RUNTIME, true, "3tsl6Status", "2.11 or 2.12", "uses tsl::Status" },
	{ GT_TRAIT_RUNTIME, true, "10tensorflow6Status", "2.10 or older",
	  "uses tensorflow::Status" },
	{ GT_TRAIT_RUNTIME, true, "CtxFailureEPKciRKN4absl", "2.13 or newer", "uses absl::Status" },
	{ GT_TRAIT_RUNTIME, true, "N3tsl", "2.11 or newer", "uses namespace tsl" },
	{ GT_TRAIT_RUNTIME, true, "libtensorflow_framework.so.1", "1.14 or 1.15", "needs .so.1" },
	{ GT_TRAIT_PROTOBUF, true, "8internal18GoogleOnceInitImpl", "3.5 or older",
	  "uses GoogleOnceInit" },
	{ GT_TRAIT_PROTOBUF, false, "8protobuf8internal11InitSCCImpl", "3.6 to 3.14",
	  "uses InitSCCImpl" },
	{ GT_TRAIT_PROTOBUF, false, "8protobuf8internal9ArenaImpl", "3.4 to 3.14",
	  "uses ArenaImpl" },
	{ GT_TRAIT_PROTOBUF, true, "8protobuf8internal8TcParser", "22 or newer", "uses TcParser" },
	{ GT_TRAIT_PROTOBUF, true, "5Arena23AllocateAlignedWithHook", "3.15 to 3.21",
	  "uses AllocateAlignedWithHook" },
	{ GT_TRAIT_STRING_ABI, false, "NSt3__1", "libc++", "uses std::__1" },
	{ GT_TRAIT_STRING_ABI, false, "St7__cxx11", "1", "uses std::__cxx11" },
	{ GT_TRAIT_STRING_ABI, false, "B5cxx11", "1", "uses [abi:cxx11]" },
	{ GT_TRAIT_STRING_ABI, false, "_ZNSs", "0", "uses the old std::string" },
	{ GT_TRAIT_STANDARD, false, "St17basic_string_view", "17 or newer",
	  "uses std::string_view" },
	{ GT_TRAIT_STANDARD, false, "11string_viewE", "14 or older", "uses absl::string_view" },
};

static void set(struct gt_fingerprint *fingerprint, enum gt_trait trait, char *owned,
		const char *evidence)
{
	if (!owned || fingerprint->values[trait]) {
		g_free(owned);
		return;
	}
	fingerprint->values[trait] = owned;
	fingerprint->evidence[trait] = g_strdup(evidence);
}

/* Start-up code from the C library comes first, so look for a unit in C++. */
static void read_producer(struct gt_fingerprint *fingerprint, const struct gt_dso *object)
{
	GElf_Shdr header;
	Dwarf *dwarf = gt_elf_section(object->file, ".debug_info", &header)
			       ? dwarf_begin_elf(object->file->elf, DWARF_C_READ, NULL)
			       : NULL;
	Dwarf_Die unit;
	Dwarf_Attribute attribute;
	for (Dwarf_CU *at = NULL;
	     dwarf && !dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL);) {
		const char *producer =
			dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute));
		char *standard = gt_text_capture(producer, "^GNU C\\+\\+(\\d+)");
		set(fingerprint, GT_TRAIT_STANDARD, standard, "DWARF");
		if (fingerprint->values[GT_TRAIT_STANDARD])
			break;
	}
	dwarf_end(dwarf);
}

/* .comment also names the GCC that built the start-up code, so the newest version is taken. */
static void read_comment(struct gt_fingerprint *fingerprint, const struct gt_dso *object)
{
	size_t size;
	const char *bytes = gt_dso_section_bytes(object, ".comment", &size);
	g_autoptr(GString) text = g_string_new_len(bytes, (gssize)MIN(size, 4096));
	g_autofree char *clang = NULL, *gcc = NULL;
	for (const char *entry = text->str; entry < text->str + text->len;
	     entry += strlen(entry) + 1) {
		clang = clang ? clang : gt_text_capture(entry, "clang version ([\\d.]+)");
		g_autofree char *version = gt_text_capture(entry, "^GCC: \\(.*\\) ([\\d.]+)");
		if (version && (!gcc || strverscmp(version, gcc) > 0))
			gt_text_replace(&gcc, g_steal_pointer(&version));
	}
	if (clang || gcc)
		set(fingerprint, GT_TRAIT_COMPILER,
		    g_strconcat(clang ? "Clang " : "GCC ", clang ? clang : gcc, NULL), ".comment");
}

static void read_object(struct gt_fingerprint *fingerprint, const struct gt_dso *object,
			bool is_plugin)
{
	read_producer(fingerprint, object);
	read_comment(fingerprint, object);
	gt_each(char, name, object->needed)
		if (GT_MATCHES(name, "libprotobuf*.so.*"))
			set(fingerprint, GT_TRAIT_PROTOBUF, g_strdup(name), "DT_NEEDED");
	for (const struct clue *clue = clues; clue < clues + G_N_ELEMENTS(clues); clue++)
		if (!fingerprint->values[clue->trait] && (is_plugin || !clue->is_for_plugins) &&
		    gt_dso_symbol_containing(object, clue->piece))
			set(fingerprint, clue->trait, g_strdup(clue->value), clue->evidence);
	const char *abseil = gt_dso_symbol_containing(object, "N4absl");
	char *release =
		gt_text_capture(abseil, "N4absl\\d\\d(lts_\\d{8}|lts_\\d{4}_\\d\\d_\\d\\d)");
	set(fingerprint, GT_TRAIT_ABSEIL,
	    release || !abseil ? release : g_strdup("no LTS namespace"), "symbols");
}

char *gt_installation_include_directory(const struct gt_installation *installation,
					const char *header)
{
	// A wheel's own headers, a C library's, and those of a conda prefix.
	static const char *const places[] = { "include", "../include", "../../../../include" };
	for (size_t i = 0; installation->package && i < G_N_ELEMENTS(places); i++) {
		g_autofree char *directory =
			g_canonicalize_filename(places[i], installation->package);
		g_autofree char *path = g_build_filename(directory, header, NULL);
		if (gt_rootfs_test(installation->package_root, path, G_FILE_TEST_IS_REGULAR))
			return g_steal_pointer(&directory);
	}
	return NULL;
}

static char *protobuf_version(const struct gt_installation *installation)
{
	g_autofree char *directory =
		gt_installation_include_directory(installation, GT_PROTOBUF_HEADER);
	g_autofree char *path = g_build_filename(directory, GT_PROTOBUF_HEADER, NULL);
	g_autofree char *text =
		directory ? gt_rootfs_read(installation->package_root, path, NULL) : NULL;
	g_autofree char *digits = gt_text_capture(text, "define GOOGLE_PROTOBUF_VERSION (\\d{7})");
	long number = digits ? strtol(digits, NULL, 10) : 0;
	return number ? g_strdup_printf("%ld.%ld.%ld", number / 1000000, number / 1000 % 1000,
					number % 1000)
		      : NULL;
}

/* Part of libstdc++ may be linked in, with both kinds of string, so only its own functions count.
 */
static void read_string_abi(struct gt_fingerprint *fingerprint, const struct gt_dso *object)
{
	for (size_t i = gt_dso_symbol_count(object);
	     i-- > 0 && !fingerprint->values[GT_TRAIT_STRING_ABI];) {
		const char *name = gt_dso_export_at(object, i);
		if (!name || !gt_framework_files_of_symbol(name))
			continue;
		if (strstr(name, "NSt7__cxx1112basic_string"))
			set(fingerprint, GT_TRAIT_STRING_ABI, g_strdup("1"), "uses std::__cxx11");
		else if (strstr(name, "ERKSs"))
			set(fingerprint, GT_TRAIT_STRING_ABI, g_strdup("0"),
			    "uses the old std::string");
	}
}

void gt_fingerprint_runtime(const struct gt_installation *installation,
			    const struct gt_loaded_dso *core, struct gt_fingerprint *ret)
{
	set(ret, GT_TRAIT_RUNTIME, g_strdup(installation->version),
	    installation->is_python ? "its package" : "file name");
	if (installation->framework)
		set(ret, GT_TRAIT_PROTOBUF, protobuf_version(installation), "its headers");
	if (installation->framework)
		read_string_abi(ret, core->object);
	read_object(ret, core->object, false);
}

void gt_fingerprint_plugin(const struct gt_installation *installation,
			   const struct gt_loaded_dso *plugin, struct gt_fingerprint *ret)
{
	g_autofree char *versions = gt_requirement_of(&plugin->place, installation->framework);
	set(ret, GT_TRAIT_RUNTIME, g_strdup(versions), "its package");
	if (versions && installation->version && !gt_version_is_in(installation->version, versions))
		ret->requirement =
			g_strconcat(installation->framework->distributions[0], versions, NULL);
	read_object(ret, plugin->object, true);
}

void gt_fingerprint_clear(struct gt_fingerprint *fingerprint)
{
	for (enum gt_trait trait = 0; trait < GT_TRAITS; trait++) {
		g_free(fingerprint->values[trait]);
		g_free(fingerprint->evidence[trait]);
	}
	g_free(fingerprint->requirement);
}
