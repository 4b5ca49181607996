/* Whether the libraries that are loaded after the start fit into glibc's spare static TLS. */
#include <inttypes.h>
#include <stdlib.h>

#include "common/base/text.h"
#include "symbolcheck/causes/libraries.h"
#include "symbolcheck/loader/bind.h"

/* The optional part goes to the first library that asks. Before glibc 2.32, all of it does. */
enum {
	RESERVED_TLS_BYTES = 1152,
	OPTIONAL_TLS_BYTES = 512,
	TLS_PADDING_BYTES = 128,
	TLS_ALIGNMENT = 8,
};

struct usage {
	uint64_t budget, bytes;
	uint64_t needed; /**< The bytes in use once the last library that needs some has its own. */
	GPtrArray *holders;   /**< The libraries that cannot do without. */
	GPtrArray *squatters; /**< Those that use TLS descriptors, and got room. */
};

static uint64_t tls_budget(const struct gt_simulated_process *process)
{
	g_autofree char *tuned =
		gt_text_capture(g_environ_getenv(process->environment, "GLIBC_TUNABLES"),
				"glibc\\.rtld\\.optional_static_tls=(\\w+)");
	return RESERVED_TLS_BYTES + (tuned && !process->interpreter->has_greedy_tls
					     ? strtoull(tuned, NULL, 0)
					     : OPTIONAL_TLS_BYTES);
}

static void take_room(struct usage *usage, struct gt_loaded_dso *holder)
{
	if (gt_contains(usage->holders, holder) || gt_contains(usage->squatters, holder))
		return;
	g_ptr_array_add(usage->holders, holder);
	usage->needed = usage->bytes += holder->object->tls_bytes;
}

static void replay(struct usage *usage, struct gt_load *load)
{
	g_autoptr(GPtrArray) holders = gt_load_static_tls(load);
	g_autoptr(GPtrArray) order = gt_load_relocation_order(load);
	gt_each(struct gt_loaded_dso, loaded, order) {
		uint64_t bytes = (loaded->object->tls_bytes + TLS_ALIGNMENT - 1) / TLS_ALIGNMENT *
				 TLS_ALIGNMENT;
		if (gt_contains(holders, loaded)) {
			take_room(usage, loaded);
		} else if (load->process->interpreter->has_greedy_tls && bytes &&
			   gt_dso_imports(loaded->object)->has_tls_descriptors &&
			   usage->bytes + bytes <= usage->budget) {
			g_ptr_array_add(usage->squatters, loaded);
			usage->bytes += bytes;
		}
	}
	gt_each(struct gt_loaded_dso, holder, holders)
		take_room(usage, holder);
}

static char *advice(const struct usage *usage, const struct gt_load *load,
		    const struct gt_loaded_dso *largest)
{
	if (load->process->interpreter->has_greedy_tls) {
		g_autofree char *path = g_canonicalize_filename(largest->place.path, NULL);
		return g_strdup_printf("Load it at the start with `LD_PRELOAD=%s`, or import what "
				       "needs it before anything else.",
				       path);
	}
	return g_strdup_printf(
		"Compile %s with `-ftls-model=global-dynamic`, or load it at the start "
		"with LD_PRELOAD, or set "
		"`GLIBC_TUNABLES=glibc.rtld.optional_static_tls=%" PRIu64 "`.",
		largest->name, usage->needed + OPTIONAL_TLS_BYTES);
}

struct gt_finding *gt_load_explain_static_tls(struct gt_load *load)
{
	g_autoptr(GPtrArray) own = gt_load_static_tls(load);
	struct gt_loaded_dso *largest = gt_at(own, 0);
	if (!largest)
		return NULL;
	gt_each(struct gt_loaded_dso, holder, own)
		largest = holder->object->tls_bytes > largest->object->tls_bytes ? holder : largest;
	if (load->process->interpreter->musl_path)
		return gt_finding_printf(
			"static-tls", GT_SEVERITY_ERROR,
			g_strdup_printf("Compile %s with `-ftls-model=global-dynamic`, or load it "
					"at the start with LD_PRELOAD.",
					largest->name),
			"%s needs static thread-local storage, and musl has none for what is "
			"loaded after the start.",
			largest->name);
	g_autoptr(GPtrArray) holders = g_ptr_array_new();
	g_autoptr(GPtrArray) squatters = g_ptr_array_new();
	struct usage usage = { tls_budget(load->process), .holders = holders,
			       .squatters = squatters };
	for (unsigned i = 1; i < load->process->loads->len; i++)
		if (load->process->loads->pdata[i] != load)
			replay(&usage, load->process->loads->pdata[i]);
	replay(&usage, load);
	if (usage.needed + OPTIONAL_TLS_BYTES <= usage.budget)
		return NULL;

	bool is_certain = usage.needed > usage.budget + TLS_PADDING_BYTES;
	struct gt_finding *finding = gt_finding_printf(
		"static-tls", is_certain ? GT_SEVERITY_ERROR : GT_SEVERITY_WARNING,
		advice(&usage, load, largest),
		"%s: libraries loaded after the start need %" PRIu64
		" bytes of it, and glibc keeps about %" PRIu64 ".",
		is_certain ? "Static thread-local storage runs out"
			   : "Static thread-local storage may run out, depending on what else is "
			     "loaded",
		usage.needed, usage.budget);
	gt_each(struct gt_loaded_dso, holder, holders)
		gt_finding_add_evidence(finding, "%s takes %" PRIu64 " bytes.", holder->name,
					holder->object->tls_bytes);
	gt_each(struct gt_loaded_dso, squatter, squatters)
		gt_finding_add_evidence(finding,
					"%s takes %" PRIu64
					" bytes that it could do without: before 2.32, glibc gives "
					"them to any user of TLS descriptors.",
					squatter->name, squatter->object->tls_bytes);
	return finding;
}
