#include "symbolcheck/causes/undefined.h"

#include <string.h>

#include "common/base/text.h"
#include "symbolcheck/causes/commands.h"

enum {
	SYMBOLS_SHOWN = 3
};

/* The symbols of one cause. Those with the best evidence come first. */
struct group {
	const struct gt_classification *classes;
	const struct gt_simulated_runtime *runtime;
	GPtrArray *members;
	const struct gt_missing_symbol *first;
	const char *who;     /**< The file that needs the first symbol. */
	const char *rebuild; /**< The general advice. */
};

static const char *name_of(const struct group *group, const struct gt_loaded_dso *holder)
{
	return !holder || gt_simulated_runtime_owns(group->runtime, holder) ? group->runtime->name
									    : holder->name;
}

static void say(struct gt_finding *finding, char *summary, char *advice)
{
	finding->summary = summary;
	finding->advice = advice;
}

static void runtime_skew(const struct group *group, struct gt_finding *finding)
{
	bool is_python = GT_MATCHES(group->first->symbol, "Py*", "_Py*");
	say(finding,
	    g_strdup_printf("%s was built for another version than %s.", group->who,
			    is_python ? "this Python" : group->runtime->name),
	    g_strdup(is_python
			     ? "Rebuild it with this Python, or get the build that is made for it."
			     : group->rebuild));
}

static char *headers_advice(const struct group *group, const char *library, const char *header)
{
	g_autofree char *directory =
		gt_installation_include_directory(group->runtime->installation, header);
	if (!directory || group->runtime->installation->package_root->image)
		return g_strdup_printf("Compile it with the %s headers that %s was built with.",
				       library, name_of(group, group->first->holder));
	g_autofree char *flag = gt_shell_word("-I", directory);
	return g_strdup_printf("Compile it with `%s` before any other %s headers.", flag, library);
}

static void protobuf_skew(const struct group *group, struct gt_finding *finding)
{
	const char *version = group->runtime->fingerprint.values[GT_TRAIT_PROTOBUF];
	g_autofree char *headers = headers_advice(group, "protobuf", GT_PROTOBUF_HEADER);
	say(finding,
	    g_strdup_printf(
		    "%s was compiled with the headers of another protobuf than the one in %s%s%s.",
		    group->who, group->first->holder->name, version ? ", which is " : "",
		    version ? version : ""),
	    g_strdup_printf("%s Generate its .pb.cc files with the protoc of that same version.",
			    headers));
}

static void libcxx(const struct group *group, struct gt_finding *finding)
{
	bool uses_libcxx = strstr(group->first->readable, "std::__1::");
	const char *theirs = uses_libcxx ? "libstdc++" : "libc++";
	say(finding,
	    g_strdup_printf("%s was built with %s, and %s with %s.", group->who,
			    uses_libcxx ? "libc++" : "libstdc++",
			    name_of(group, group->first->holder), theirs),
	    g_strdup_printf("Compile and link it with `-stdlib=%s`.", theirs));
}

static unsigned count_of(const char *text, const char *piece)
{
	unsigned count = 0;
	for (; text && (text = strstr(text, piece)); text++)
		count++;
	return count;
}

static bool has_more(const struct gt_missing_symbol *missing, const char *piece)
{
	return count_of(missing->readable, piece) > count_of(missing->nearest.readable, piece);
}

static void string_abi(const struct group *group, struct gt_finding *finding)
{
	bool uses_new = has_more(group->first, "cxx11");
	say(finding,
	    g_strdup_printf("%s was built with the %s std::string ABI, and %s with the %s one.",
			    group->who, uses_new ? "new" : "old",
			    name_of(group, group->first->holder), uses_new ? "old" : "new"),
	    g_strdup_printf("Compile it with `-D_GLIBCXX_USE_CXX11_ABI=%d`.", !uses_new));
}

static void standard(const struct group *group, struct gt_finding *finding)
{
	bool is_older = has_more(group->first, "absl::");
	say(finding,
	    g_strdup_printf("%s was compiled as %s, and %s as %s. From C++17 on, Abseil's "
			    "string_view and optional are the standard ones, so the names differ.",
			    group->who, is_older ? "C++14 or older" : "C++17 or newer",
			    name_of(group, group->first->holder),
			    is_older ? "C++17 or newer" : "C++14 or older"),
	    g_strdup_printf("Compile it with `-std=c++%d`.", is_older ? 17 : 14));
}

static void abseil(const struct group *group, struct gt_finding *finding)
{
	static const char release[] = "absl::(lts_\\w+)::";
	g_autofree char *ours = gt_text_capture(group->first->readable, release);
	g_autofree char *near = gt_text_capture(group->first->nearest.readable, release);
	const char *theirs = group->first->nearest.readable
				     ? near
				     : group->runtime->fingerprint.values[GT_TRAIT_ABSEIL];
	say(finding,
	    g_strdup_printf("%s was compiled with another release of Abseil (%s) than %s (%s).",
			    group->who, ours ? ours : "no LTS namespace", group->runtime->name,
			    theirs ? theirs : "no LTS namespace"),
	    headers_advice(group, "Abseil", GT_ABSEIL_HEADER));
}

static char *hidden_advice(const struct group *group)
{
	const struct gt_missing_symbol *first = group->first;
	const struct gt_simulated_runtime *runtime = group->runtime;
	if (!gt_simulated_runtime_owns(runtime, first->holder) || !runtime->installation->framework)
		return g_strdup_printf(
			"Export them from %s: mark them with default visibility, list "
			"them in its version script, or link a program with `-rdynamic`.",
			first->holder->name);
	if (gt_name_is_protobuf(first->symbol) &&
	    runtime->installation->framework == &gt_tensorflow_files)
		return g_strdup(
			"Use a TensorFlow that was built without `--config=monolithic`, or add "
			"`*protobuf*` to its tf_version_script.lds, or build the op into it.");
	if (gt_name_is_abseil(first->symbol))
		return g_strdup(
			"Link the static libraries of that release of Abseil into the plugin.");
	return g_strdup_printf("Keep to what %s exports, or compile that code into the plugin, or "
			       "build the plugin into the runtime.",
			       runtime->name);
}

static void hidden(const struct group *group, struct gt_finding *finding)
{
	const char *holder = group->first->holder->name;
	say(finding,
	    group->first->is_inferred
		    ? g_strdup_printf(
			      "%s exports no protobuf at all, so it probably hides what %s needs. "
			      "It is stripped, so another version cannot be ruled out.",
			      holder, group->who)
		    : g_strdup_printf("%s contains what %s needs, but does not export it.", holder,
				      group->who),
	    hidden_advice(group));
}

static void dependency_skew(const struct group *group, struct gt_finding *finding)
{
	const struct gt_loaded_dso *holder = group->first->holder;
	say(finding,
	    g_strdup_printf("%s was built for another version of %s.", group->who, holder->name),
	    g_strdup_printf(
		    "Rebuild it against the headers of %s, or install the version that it was "
		    "built with.",
		    holder->place.path));
}

static void symbol_version(const struct group *group, struct gt_finding *finding)
{
	const struct gt_symbol_version *version = group->first->obstacle->reference->version;
	const struct gt_loaded_dso *holder = group->first->holder;
	say(finding,
	    g_strdup_printf("%s needs symbols of version %s, which %s has only in another version.",
			    group->who, version ? version->name : "none", holder->name),
	    g_strdup_printf("Link it again, against %s.", holder->place.path));
}

static void add_link_flags(GPtrArray *flags, const struct group *group,
			   const struct gt_loaded_dso *library)
{
	g_autofree char *path = g_canonicalize_filename(library->place.path, NULL);
	g_autofree char *directory = g_path_get_dirname(path);
	g_autofree char *search = gt_shell_word("-L", directory),
			*name = gt_shell_word("-l:", library->name);
	g_autofree char *rpath = gt_shell_word("-Wl,-rpath,", directory);
	bool is_elsewhere = library->place.root->image;
	bool is_system = GT_MATCHES(directory, "/usr/lib", "/usr/lib64", "/lib/*-linux-*",
				    "/usr/lib/*-linux-*");
	if (!is_elsewhere && !is_system)
		gt_text_add_once(flags, search);
	gt_text_add_once(flags, name);
	if (!is_elsewhere && !is_system && !gt_contains(group->runtime->process->objects, library))
		gt_text_add_once(flags, rpath);
}

static void not_linked(const struct group *group, struct gt_finding *finding)
{
	g_autoptr(GPtrArray) flags = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	gt_each(struct gt_missing_symbol, missing, group->members) {
		gt_text_add_once(names, missing->holder->name);
		add_link_flags(flags, group, missing->holder);
	}
	g_ptr_array_add(flags, NULL);
	g_autofree char *line = g_strjoinv(" ", (char **)flags->pdata),
			*list = gt_text_list(names, 4);
	say(finding,
	    g_strdup_printf("%s is not linked with %s, which %s what it needs.", group->who, list,
			    names->len == 1 ? "exports" : "export"),
	    g_strdup_printf(
		    "Link it with `%s`, after its object files. If that is on the link line "
		    "already, it comes too early, and the linker dropped it.",
		    line));
}

static void typeinfo(const struct group *group, struct gt_finding *finding)
{
	const char *holder = group->first->holder->name;
	say(finding,
	    g_strdup_printf("%s needs type information for a class that %s defines without it.",
			    group->who, holder),
	    g_strdup_printf("Compile it with `-fno-rtti`, or rebuild %s with RTTI.", holder));
}

static char *nowhere_advice(const struct group *group)
{
	const struct gt_missing_symbol *first = group->first;
	if (first->nearest.nearness == GT_NEAR_LINKAGE)
		return g_strdup("Declare it `extern \"C\"` on both sides, or on neither.");
	if (GT_MATCHES(first->symbol, "__atomic_*"))
		return g_strdup("Link it with `-latomic`, and install libatomic.so.1.");
	if (GT_MATCHES(first->symbol, "__cuda*", "cuda[A-Z]*"))
		return g_strdup("It has CUDA code, so it needs a build of the runtime for GPUs. If "
				"it is your own, link it with `-lcudart`.");
	if (GT_MATCHES(first->readable, "*Gpu*", "*GPU*", "*[Cc]uda*"))
		return g_strdup("Link in the object file that nvcc makes of its GPU code, and see "
				"that every type is instantiated there.");
	if (gt_framework_files_of_symbol(first->symbol) && !first->holder)
		return g_strdup_printf(
			"If that is its own code, link in the object file that defines "
			"it. If not, the runtime is another version. %s",
			group->rebuild);
	return g_strdup_printf("Link %s with the object file or library that defines it. With "
			       "`-Wl,--no-undefined`, the linker lists what is lacking.",
			       group->who);
}

static void nowhere(const struct group *group, struct gt_finding *finding)
{
	say(finding,
	    g_strdup_printf("%s needs %s that no library defines.", group->who,
			    group->members->len == 1 ? "a symbol" : "symbols"),
	    nowhere_advice(group));
}

static const struct {
	const char *id;
	void (*describe)(const struct group *group, struct gt_finding *finding);
} causes[GT_CAUSES] = {
	[GT_CAUSE_RUNTIME_SKEW] = { "runtime-version-skew", runtime_skew },
	[GT_CAUSE_PROTOBUF_SKEW] = { "protobuf-version-skew", protobuf_skew },
	[GT_CAUSE_LIBCXX] = { "cxx-library", libcxx },
	[GT_CAUSE_STRING_ABI] = { "cxx11-abi", string_abi },
	[GT_CAUSE_STANDARD] = { "string-view-std", standard },
	[GT_CAUSE_ABSEIL] = { "absl-inline-namespace", abseil },
	[GT_CAUSE_HIDDEN] = { "hidden-by-runtime", hidden },
	[GT_CAUSE_DEPENDENCY_SKEW] = { "dependency-version-skew", dependency_skew },
	[GT_CAUSE_SYMBOL_VERSION] = { "symbol-version", symbol_version },
	[GT_CAUSE_NOT_LINKED] = { "not-linked", not_linked },
	[GT_CAUSE_TYPEINFO] = { "typeinfo", typeinfo },
	[GT_CAUSE_NOWHERE] = { "symbol-defined-nowhere", nowhere },
};

static void show(struct gt_finding *finding, const struct gt_missing_symbol *missing)
{
	const struct gt_nearest *nearest = &missing->nearest;
	bool is_exact = missing->cause == GT_CAUSE_HIDDEN || missing->cause == GT_CAUSE_NOT_LINKED;
	if (!nearest->readable || is_exact) {
		gt_finding_add_evidence(finding, "needs    %s", missing->readable);
		return;
	}
	g_autofree char *ours = gt_name_mark(missing->readable, nearest->readable, "[-", "-]");
	g_autofree char *theirs = gt_name_mark(nearest->readable, missing->readable, "{+", "+}");
	gt_finding_add_evidence(finding, "needs    %s", ours);
	gt_finding_add_evidence(finding, "nearest  %s  in %s", theirs, nearest->holder->name);
}

static int by_evidence(const void *a, const void *b)
{
	const struct gt_missing_symbol *left = *(void *const *)a, *right = *(void *const *)b;
	if (left->is_inferred != right->is_inferred)
		return left->is_inferred - right->is_inferred;
	if (left->nearest.nearness != right->nearest.nearness)
		return (int)right->nearest.nearness - (int)left->nearest.nearness;
	return (int)strlen(left->readable) - (int)strlen(right->readable);
}

void gt_classification_explain(const struct gt_classification *classes, GPtrArray *findings)
{
	g_autofree char *rebuild =
		gt_simulated_runtime_rebuild_advice(classes->runtime, classes->plugin);
	for (enum gt_cause cause = 0; cause < GT_CAUSES; cause++) {
		g_autoptr(GPtrArray) members = g_ptr_array_new();
		gt_each(struct gt_missing_symbol, missing, classes->missing)
			if (missing->cause == cause)
				g_ptr_array_add(members, missing);
		g_ptr_array_sort(members, by_evidence);
		const struct gt_missing_symbol *first = gt_at(members, 0);
		if (!first)
			continue;
		const char *who = first->obstacle ? first->obstacle->needed_by->name : "The plugin";
		struct gt_finding *finding =
			gt_finding_new(causes[cause].id, GT_SEVERITY_ERROR, NULL);
		causes[cause].describe(
			&(struct group){ classes, classes->runtime, members, first, who, rebuild },
			finding);
		for (unsigned i = 0; i < MIN(members->len, SYMBOLS_SHOWN); i++)
			show(finding, members->pdata[i]);
		if (members->len > SYMBOLS_SHOWN)
			gt_finding_add_evidence(finding, "and %u more",
						members->len - SYMBOLS_SHOWN);
		g_ptr_array_add(findings, finding);
	}
}
