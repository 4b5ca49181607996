/*
 * The memory of the live process FUZZ_PID, as every decoder reads it: Python's objects, notebook
 * cells, PyTorch, JAX and TensorFlow. A fuzzer cannot invent such a heap, so the input is a list of
 * changes to the words that are read from a real one. The process itself is never changed.
 */
#include <stdlib.h>
#include <string.h>

#include "inspector/frameworks/annotate.h"
#include "inspector/source/attach.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/reports.h"

enum {
	MOST_CHANGES = 64,
	PAGE_BITS = 12,
	FILTER_SIZE = 1 << 16,
};

/* Choosing the page first keeps the long searches through a few pages from taking every change. */
struct place {
	uint16_t page, word;
};

struct change {
	struct place place, other;
	uint64_t how, value;
};

struct patch {
	uint64_t address, value;
	bool is_unreadable;
};

static struct gt_target *target;
static struct gt_peek real;
static GPtrArray *pages; /* For each page that an unchanged look reads, a GArray of addresses. */
static GHashTable *noted_pages, *noted_words; /* Only during that look. */
static struct patch patches[MOST_CHANGES];
static size_t patch_count;
static bool may_be_patched[FILTER_SIZE];

static void note(uint64_t address)
{
	if (!g_hash_table_add(noted_words, GSIZE_TO_POINTER(address)))
		return;
	void *page = GSIZE_TO_POINTER(address >> PAGE_BITS);
	GArray *words = g_hash_table_lookup(noted_pages, page);
	if (!words) {
		g_ptr_array_add(pages, words = g_array_new(FALSE, FALSE, sizeof address));
		g_hash_table_insert(noted_pages, page, words);
	}
	g_array_append_val(words, address);
}

static bool *filter_of(uint64_t address)
{
	return &may_be_patched[address / GT_WORD % FILTER_SIZE];
}

static bool apply_patches(uint64_t word, uint64_t address, uint8_t *out, size_t size)
{
	for (const struct patch *patch = patches; patch < patches + patch_count; patch++) {
		if (patch->address != word)
			continue;
		if (patch->is_unreadable)
			return false;
		for (uint64_t i = 0; i < GT_WORD; i++)
			if (word + i - address < size)
				out[word + i - address] = (uint8_t)(patch->value >> 8 * i);
	}
	return true;
}

static bool read_changed(G_GNUC_UNUSED void *context, uint64_t address, void *out, size_t size)
{
	if (!gt_peek_bytes(&real, address, out, size))
		return false;
	for (uint64_t word = address & -GT_WORD; word < address + size; word += GT_WORD) {
		if (noted_words)
			note(word);
		if (*filter_of(word) && !apply_patches(word, address, out, size))
			return false;
	}
	return true;
}

static uint64_t address_of(struct place place)
{
	const GArray *words = pages->pdata[place.page % pages->len];
	return g_array_index(words, uint64_t, place.word % words->len);
}

static struct patch patch_of(struct change change)
{
	uint64_t address = address_of(change.place), other = address_of(change.other);
	uint64_t old = gt_peek_word(&real, address);
	const uint64_t values[] = {
		change.value,
		(uint64_t)(int8_t)change.value,
		old + (uint64_t)(int8_t)change.value,
		old ^ UINT64_C(1) << change.value % 64,
		gt_peek_word(&real, other),
		other,
		address -
			change.value % 8 * GT_WORD, // often the object itself, which makes a cycle
	};
	size_t choice = change.how % (G_N_ELEMENTS(values) + 1);
	return choice < G_N_ELEMENTS(values) ? (struct patch){ address, values[choice], false }
					     : (struct patch){ address, 0, true };
}

static void look(void)
{
	static struct gt_proc_index *index;
	index = index ? index : gt_proc_index_new();
	g_autoptr(gt_snapshot) snapshot = gt_snapshot_new();
	struct gt_process *process = gt_attach_identity(snapshot, target->pid, NULL);
	g_assert(process);
	process->source = g_strdup("attach");
	gt_attach_decode(target, process, GT_DEPTH_DETAILS, index);
	gt_process_annotate(process);
	make_reports(snapshot);
}

static void open_target(void)
{
	const char *pid = getenv("FUZZ_PID");
	if (!pid)
		g_error("FUZZ_PID must name a process; tests/fuzz/on_job.py starts one");
	GError *error = NULL;
	target = gt_target_open((int)strtol(pid, NULL, 10), &error);
	g_assert_no_error(error);
	real = target->peek;
	target->peek = target->uncached = (struct gt_peek){ read_changed, NULL };
	pages = g_ptr_array_new();
	noted_pages = g_hash_table_new(NULL, NULL);
	noted_words = g_hash_table_new(NULL, NULL);
	look();
	g_clear_pointer(&noted_pages, g_hash_table_unref);
	g_clear_pointer(&noted_words, g_hash_table_unref);
}

bool fuzz(struct input input)
{
	if (!target)
		open_target();
	patch_count = MIN(input.size / sizeof(struct change), MOST_CHANGES);
	for (size_t i = 0; i < patch_count; i++) {
		struct change change;
		memcpy(&change, input.bytes + i * sizeof change, sizeof change);
		patches[i] = patch_of(change);
		*filter_of(patches[i].address) = true;
	}
	look();
	for (size_t i = 0; i < patch_count; i++)
		*filter_of(patches[i].address) = false;
	return patch_count;
}
