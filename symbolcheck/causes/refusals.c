#include "symbolcheck/causes/refusals.h"

#include "common/base/text.h"

/* Unlike gt_dso_defines_version(), this is also true of a version that the object needs. */
static bool names_version(const struct gt_dso *object, const char *name)
{
	for (unsigned i = 0; i < object->versions->len; i++)
		if (g_strcmp0(g_array_index(object->versions, struct gt_symbol_version, i).name,
			      name) == 0)
			return true;
	return false;
}

/* Since glibc 2.41, only the start of the program can make the stack executable. */
static bool forbids_executable_stack(const struct gt_load *load)
{
	const struct gt_loaded_dso *libc = gt_load_find(load, "libc.so.6");
	if (!libc || !names_version(libc->object, "GLIBC_2.41"))
		return false;
	gt_each(struct gt_loaded_dso, loaded, load->process->objects)
		if (loaded->object->wants_executable_stack && !gt_contains(load->added, loaded))
			return false;
	return !GT_MATCHES(g_environ_getenv(load->process->environment, "GLIBC_TUNABLES"),
			   "*glibc.rtld.execstack=2*");
}

static struct gt_finding *explain_stack(const struct gt_load *load,
					const struct gt_loaded_dso *loaded)
{
	if (!loaded->object->wants_executable_stack || !forbids_executable_stack(load))
		return NULL;
	return gt_finding_printf(
		"executable-stack", GT_SEVERITY_ERROR,
		g_strdup_printf("Link %s with `-Wl,-z,noexecstack`. If it does run code on the "
				"stack, or cannot be rebuilt, set "
				"`GLIBC_TUNABLES=glibc.rtld.execstack=2`.",
				loaded->name),
		"%s asks for an executable stack, which glibc refuses since 2.41.", loaded->name);
}

static struct gt_finding *explain_x86_level(const struct gt_load *load,
					    const struct gt_loaded_dso *loaded)
{
	const struct gt_interpreter *interpreter = load->process->interpreter;
	int wanted = loaded->object->x86_level, level = interpreter->x86_level;
	if (!interpreter->checks_x86_level || wanted <= MAX(level, 1))
		return NULL;
	if (!level) {
		g_autofree char *why = g_strdup_printf(
			"it needs an x86-64-v%d processor, and the processor is not known", wanted);
		gt_gap_add(load->process->system->gaps, loaded->place.path, why,
			   "Run opcheck on that machine, without --root.");
		return NULL;
	}
	return gt_finding_printf(
		"cpu-too-old", GT_SEVERITY_ERROR,
		g_strdup_printf("Get a build of %s for older processors, or compile it with "
				"`-march=native`.",
				loaded->name),
		"%s is marked as needing an x86-64-v%d processor, and this one is x86-64-v%d.",
		loaded->name, wanted, level);
}

/* glibc before 2.36 has no such check, but skips those relocations, and the library crashes. */
static bool has_unmarked_relocations(const struct gt_dso *object)
{
	if (!object->has_packed_relocations || names_version(object, "GLIBC_ABI_DT_RELR"))
		return false;
	bool needs_libc = false, needs_versions = false;
	gt_each(char, name, object->needed)
		needs_libc |= g_str_has_prefix(name, "libc.so.");
	for (unsigned i = 0; i < object->versions->len; i++)
		needs_versions |=
			!!g_array_index(object->versions, struct gt_symbol_version, i).file;
	return needs_libc && needs_versions;
}

static struct gt_finding *unusable(const struct gt_loaded_dso *loaded, const char *why,
				   const char *how)
{
	return gt_finding_printf("library-unusable", GT_SEVERITY_ERROR,
				 g_strdup_printf("Link %s %s.", loaded->name, how), "%s %s.",
				 loaded->place.path, why);
}

static struct gt_finding *explain_file(const struct gt_loaded_dso *loaded)
{
	if (loaded->object->is_program)
		return unusable(loaded, "is needed as a library, but is a program",
				"with `-shared`");
	if (loaded->object->flags_1 & DF_1_NOOPEN)
		return unusable(loaded, "is marked as one that dlopen() may not bring in",
				"without `-z nodlopen`, or load it at the start with LD_PRELOAD");
	if (has_unmarked_relocations(loaded->object))
		return unusable(loaded,
				"has packed relocations (DT_RELR) without the version "
				"GLIBC_ABI_DT_RELR, which glibc demands with them",
				"without `--pack-dyn-relocs=relr`");
	return NULL;
}

struct gt_finding *gt_load_explain_refusal(const struct gt_load *load)
{
	struct gt_finding *finding = NULL;
	gt_each(struct gt_loaded_dso, loaded, load->added) {
		finding = finding ? finding : explain_file(loaded);
		finding = finding ? finding : explain_stack(load, loaded);
		finding = finding ? finding : explain_x86_level(load, loaded);
	}
	return finding;
}
