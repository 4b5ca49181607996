#include "symbolcheck/board/arm64/paths.h"

#include "common/freestanding/glob.h"

enum {
	MOST_DEPTH = 64,
	MOST_STEPS = 1 << 24, /**< For a file. */
};

struct gt_a64_paths {
	const struct gt_a64_scan *scan;
	GHashTable *results; /**< For each function that was entered, its fatal site or 0. */
	unsigned depth, steps;
};

/* The search of one function. */
struct search {
	GArray *waiting; /**< Branches that are yet to be followed. */
	GHashTable *seen;
	uint64_t site; /**< The first that was met. */
};

/* These count from the start of the code, so that they fit a pointer on a 32-bit machine too. */
static void *key_of(const struct gt_a64_paths *paths, uint64_t address)
{
	return address ? GSIZE_TO_POINTER(address - paths->scan->code.start + 1) : NULL;
}

static uint64_t address_of(const struct gt_a64_paths *paths, const void *key)
{
	return key ? GPOINTER_TO_SIZE(key) - 1 + paths->scan->code.start : 0;
}

struct gt_a64_paths *gt_a64_paths_new(const struct gt_a64_scan *scan)
{
	struct gt_a64_paths paths = { scan, g_hash_table_new(NULL, NULL) };
	return g_memdup2(&paths, sizeof paths);
}

void gt_a64_paths_free(struct gt_a64_paths *paths)
{
	if (paths)
		g_hash_table_unref(paths->results);
	g_free(paths);
}

static void add_branch(struct gt_a64_paths *paths, struct search *search, uint64_t address)
{
	if (g_hash_table_add(search->seen, key_of(paths, address)))
		g_array_append_val(search->waiting, address);
}

static bool meet(struct search *search, uint64_t site)
{
	search->site = search->site ? search->site : site;
	return false;
}

/* Follow straight code from @p at. Returns true if that finds a safe way out of the function. */
static bool follow(struct gt_a64_paths *paths, struct search *search, uint64_t at)
{
	const struct gt_a64_code *code = &paths->scan->code;
	for (uint64_t site = gt_a64_scan_next(paths->scan, at); at != site; at += GT_A64_BYTES) {
		uint64_t target = 0;
		enum gt_a64_flow flow = gt_a64_flow_at(code, at, &target);
		if (++paths->steps > MOST_STEPS || flow == GT_A64_LEAVES)
			return true;
		if (flow == GT_A64_TRAPS)
			return false;
		if (flow == GT_A64_MAY_JUMP) {
			add_branch(paths, search, target);
			add_branch(paths, search, at + GT_A64_BYTES);
			return false;
		}
		if (flow != GT_A64_CALLS && flow != GT_A64_JUMPS)
			continue;
		struct gt_a64_function callee = gt_a64_callee(code, target);
		if (flow == GT_A64_JUMPS) {
			if (callee.address)
				add_branch(paths, search, callee.address);
			return !callee.address;
		}
		// What follows a call that never returns belongs to another path.
		if (!callee.address &&
		    GT_MATCHES(callee.name, "abort", "__stack_chk_fail", "__assert_fail",
			       "_Unwind_Resume", "_ZSt*__throw_*"))
			return false;
		if (!callee.address &&
		    GT_MATCHES(callee.name, "exit", "_[eE]xit", "exec[lv]*", "err", "errx",
			       "*longjmp*", "__cxa_throw", "sigaction", "signal"))
			return true;
		uint64_t inner = gt_a64_paths_fatal_site(paths, callee.address);
		if (inner)
			return meet(search, inner);
	}
	return gt_a64_is_instruction(code, at) ? meet(search, at) : true;
}

uint64_t gt_a64_paths_fatal_site(struct gt_a64_paths *paths, uint64_t function)
{
	void *known;
	if (!gt_a64_at(&paths->scan->code, function) || paths->depth == MOST_DEPTH)
		return 0;
	if (g_hash_table_lookup_extended(paths->results, key_of(paths, function), NULL, &known))
		return address_of(paths, known);
	// A recursive call finds this entry, and is taken to be safe.
	g_hash_table_insert(paths->results, key_of(paths, function), NULL);
	g_autoptr(GArray) waiting = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	struct search search = { waiting, seen, 0 };
	add_branch(paths, &search, function);
	bool is_safe = false;
	for (paths->depth++; !is_safe && waiting->len;) {
		uint64_t at = g_array_index(waiting, uint64_t, waiting->len - 1);
		g_array_set_size(waiting, waiting->len - 1);
		is_safe = follow(paths, &search, at);
	}
	paths->depth--;
	uint64_t site = is_safe ? 0 : search.site;
	g_hash_table_insert(paths->results, key_of(paths, function), key_of(paths, site));
	return site;
}
