#include "symbolcheck/loader/interpreter.h"

#include <limits.h>
#include <string.h>

#include "common/base/text.h"
#include "symbolcheck/loader/musl.h"

enum {
	LARGEST_LOADER = 16 << 20,
	HIGHEST_X86_LEVEL = 4,
};

static const char *usual_path(const struct gt_machine *machine)
{
	if (machine->processor == EM_X86_64)
		return "/lib64/ld-linux-x86-64.so.2";
	if (machine->processor == EM_AARCH64)
		return "/lib/ld-linux-aarch64.so.1";
	if (machine->processor == EM_ARM)
		return machine->flags & EF_ARM_ABI_FLOAT_SOFT ? "/lib/ld-linux.so.3"
							      : "/lib/ld-linux-armhf.so.3";
	return "/lib/ld-linux.so.2";
}

/* On Alpine, gcompat adds a stub under the name of glibc's loader, so musl's counts first there. */
static const char *systems_own_path(const struct gt_rootfs *root, const struct gt_machine *machine)
{
	const char *musl = gt_musl_loader(machine), *glibc = usual_path(machine);
	bool has_musl = musl && gt_rootfs_test(root, musl, G_FILE_TEST_IS_REGULAR);
	return has_musl && (!gt_rootfs_test(root, glibc, G_FILE_TEST_IS_REGULAR) ||
			    gt_rootfs_test(root, "/etc/alpine-release", G_FILE_TEST_EXISTS))
		       ? musl
		       : glibc;
}

static bool has_text(const struct gt_dso *loader, const char *text)
{
	size_t size = 0;
	const uint8_t *bytes = loader ? gt_elf_bytes(loader->file, &size) : NULL;
	return bytes && size <= LARGEST_LOADER && memmem(bytes, size, text, strlen(text));
}

static bool is_directory_text(const char *text, const char *end)
{
	size_t length = strnlen(text, MIN((size_t)(end - text), PATH_MAX));
	return text + length < end && length > 1 && text[0] == '/' && text[length - 1] == '/' &&
	       strstr(text, "/lib") &&
	       strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "/._+-") == length;
}

/* The loader holds its default directories as adjacent strings that each end with a slash. */
static char *read_default_path(const struct gt_dso *loader)
{
	size_t size = 0;
	const char *at = loader ? (const char *)gt_elf_bytes(loader->file, &size) : NULL;
	if (!at || size > LARGEST_LOADER)
		return NULL;
	const char *end = at + size;
	while ((at = memchr(at, '/', (size_t)(end - at))) && !is_directory_text(at, end))
		at++;
	if (!at)
		return NULL;
	GString *path = g_string_new(NULL);
	for (; is_directory_text(at, end); at += strlen(at) + 1)
		g_string_append_printf(path, "%s%.*s", path->len ? ":" : "", (int)strlen(at) - 1,
				       at);
	return g_string_free(path, FALSE);
}

static void set_directories(struct gt_interpreter *interpreter, const struct gt_dso *loader,
			    const struct gt_machine *machine)
{
	const char *triplet = gt_machine_triplet(machine);
	interpreter->default_path = read_default_path(loader);
	g_autofree char *names = gt_text_capture(interpreter->default_path, "/(lib[^:]*)");
	if (!names) {
		interpreter->default_path = g_strdup("/$LIB:/usr/$LIB");
		names = g_strdup_printf("lib/%s:lib%s:lib", triplet ? triplet : "none",
					machine->class == ELFCLASS64 ? "64" : "32");
	}
	interpreter->lib_names = g_strsplit(names, ":", -1);
}

static int own_x86_level(bool *is_intel)
{
#ifdef __x86_64__
	*is_intel = __builtin_cpu_is("intel");
	if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("popcnt"))
		return 1;
	if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ||
	    !__builtin_cpu_supports("fma"))
		return 2;
	return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512cd") &&
			       __builtin_cpu_supports("avx512dq") &&
			       __builtin_cpu_supports("avx512vl")
		       ? 4
		       : 3;
#else
	*is_intel = false;
	return 0;
#endif
}

/* Before glibc 2.37, the loader also tries every subset of these names, as nested directories. */
static void add_legacy_subdirectories(struct gt_interpreter *interpreter, bool is_x86_64,
				      bool has_avx512)
{
	const char *names[4] = { "tls", interpreter->platform };
	unsigned count = *interpreter->platform ? 2 : 1;
	if (has_avx512)
		names[count++] = "avx512_1";
	if (is_x86_64)
		names[count++] = "x86_64";
	for (unsigned subset = (1U << count) - 1; subset > 0; subset--) {
		g_autoptr(GString) path = g_string_new(NULL);
		for (unsigned i = 0; i < count; i++)
			if (subset & 1U << (count - 1 - i))
				g_string_append_printf(path, "%s%s", path->len ? "/" : "",
						       names[i]);
		gt_text_add_once(interpreter->tuned, path->str);
	}
}

static void set_processor(struct gt_interpreter *interpreter, const struct gt_dso *loader,
			  const struct gt_machine *machine, bool is_local)
{
	bool is_x86_64 = machine->processor == EM_X86_64, is_intel = false;
	int level = interpreter->x86_level = is_x86_64 && is_local ? own_x86_level(&is_intel) : 0;
	const char *plain = gt_machine_emulator(machine);
	interpreter->platform = plain ? plain : "";
	if (is_intel && level >= 3 && has_text(loader, "haswell"))
		interpreter->platform = "haswell";

	bool has_hwcaps = has_text(loader, "glibc-hwcaps");
	for (int i = HIGHEST_X86_LEVEL; has_hwcaps && is_x86_64 && i > 1; i--)
		if (!level || i <= level)
			g_ptr_array_add(level ? interpreter->tuned : interpreter->undecided,
					g_strdup_printf("glibc-hwcaps/x86-64-v%d", i));
	if (has_hwcaps ? has_text(loader, "Legacy HWCAP") : has_text(loader, "LD_HWCAP_MASK"))
		add_legacy_subdirectories(interpreter, is_x86_64, is_intel && level == 4);
}

static struct gt_interpreter *interpreter_new(struct gt_system *system,
					      const struct gt_machine *machine, const char *path)
{
	g_autoptr(gt_dso) loader = gt_system_open(system, system->root, path, true, NULL);
	if (loader && !gt_machine_matches(&loader->machine, machine))
		g_clear_pointer(&loader, gt_dso_unref);
	struct gt_interpreter *interpreter = g_new0(struct gt_interpreter, 1);
	interpreter->tuned = g_ptr_array_new_with_free_func(g_free);
	interpreter->undecided = g_ptr_array_new_with_free_func(g_free);
	set_directories(interpreter, loader, machine);
	if (GT_MATCHES(path, "*/ld-musl-*")) {
		interpreter->musl_path = g_strdup(path);
		interpreter->platform = "";
		gt_text_replace(&interpreter->default_path,
				gt_musl_default_path(system->root, path));
		return interpreter;
	}
	set_processor(interpreter, loader, machine, !system->root->image);
	interpreter->checks_x86_level = has_text(loader, "CPU ISA level is lower than required");
	// The tunable came with the limit, in glibc 2.32 and in some updates of older releases.
	interpreter->has_greedy_tls = has_text(loader, "static TLS block") &&
				      !has_text(loader, "glibc.rtld.optional_static_tls");
	return interpreter;
}

static void interpreter_free(void *data)
{
	struct gt_interpreter *interpreter = data;
	g_free(interpreter->musl_path);
	g_free(interpreter->default_path);
	g_strfreev(interpreter->lib_names);
	g_ptr_array_unref(interpreter->tuned);
	g_ptr_array_unref(interpreter->undecided);
	g_free(interpreter);
}

const struct gt_interpreter *gt_interpreter_of(struct gt_system *system,
					       const struct gt_machine *machine, const char *path)
{
	if (!system->interpreters)
		system->interpreters =
			g_hash_table_new_full(g_str_hash, g_str_equal, g_free, interpreter_free);
	path = path ? path : systems_own_path(system->root, machine);
	g_autofree char *key = g_strconcat(gt_machine_name(machine), path, NULL);
	struct gt_interpreter *interpreter = g_hash_table_lookup(system->interpreters, key);
	if (!interpreter)
		g_hash_table_insert(system->interpreters, g_steal_pointer(&key),
				    interpreter = interpreter_new(system, machine, path));
	return interpreter;
}
