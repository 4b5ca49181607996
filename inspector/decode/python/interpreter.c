#include "inspector/decode/python/interpreter.h"

#include <pthread.h>
#include <string.h>

#include "common/base/text.h"
#include "common/elf/symbols.h"
#include "common/freestanding/limits.h"

// The start of a PyThreadState in every supported version.
enum {
	STATE_PREVIOUS = 0,
	STATE_NEXT = GT_PYTHON_WORD,
	STATE_INTERPRETER = 2 * GT_PYTHON_WORD
};

enum {
	MOST_INTERPRETERS = 256,
	INTERPRETER_REACH = 16 << 10,
	LARGEST_RUNTIME = 4 << 20,
	LARGEST_DATA = 16 << 20,
	FIRST_MODULES = 4,
	GIL_SIZE = 4 * GT_PYTHON_WORD + 2 * (sizeof(pthread_cond_t) + sizeof(pthread_mutex_t)),
	LONGEST_SWITCH_INTERVAL_US = 1000000000,
};

static uint64_t address_of(struct gt_image *image, const char *name, uint64_t *size)
{
	GElf_Sym symbol;
	if (!gt_symbols_find(image->elf, name, &symbol))
		return 0;
	if (size)
		*size = symbol.st_size;
	return symbol.st_value + image->bias;
}

/* The program itself may be Python, or embed it under any name. */
static struct gt_image *find_image(struct gt_target *target, GError **error)
{
	struct gt_image *found = NULL, *unreadable = NULL;
	gt_each(struct gt_image, image, target->images) {
		bool is_named = GT_MATCHES(gt_text_basename(image->path), "libpython*", "python*");
		if (!image->has_code || (!is_named && image != target->program))
			continue;
		if (!gt_image_elf(target, image))
			unreadable = is_named ? image : unreadable;
		else if (!found && address_of(image, "PyEval_EvalCode", NULL))
			found = image;
	}
	if (!found && unreadable)
		gt_fail(error, GT_ERROR_IO, "%s is gone or has been replaced", unreadable->path);
	return found;
}

static int find_minor_version(struct gt_target *target, struct gt_image *image)
{
	static const struct {
		const char *first_export;
		int minor;
	} history[] = { { "PyIter_Send", 10 },
			{ "PyFrame_GetCode", 9 },
			{ "PyConfig_Read", 8 },
			{ "_PyRuntime", 7 } };
	uint64_t version = address_of(image, "Py_Version", NULL);
	if (version)
		return (int)(gt_python_word(&target->peek, version) >> 16 & 0xff);
	for (size_t i = 0; i < G_N_ELEMENTS(history); i++)
		if (address_of(image, history[i].first_export, NULL))
			return history[i].minor;
	return GT_ABSENT;
}

/* The list's head has moved between patch releases, so it is found by searching. */
static uint64_t first_thread_state(const struct gt_peek *peek, uint64_t interpreter)
{
	for (uint64_t at = interpreter; at < interpreter + INTERPRETER_REACH;
	     at += GT_PYTHON_WORD) {
		uint64_t state = gt_python_word(peek, at);
		if (gt_python_word(peek, state + STATE_INTERPRETER) == interpreter &&
		    gt_python_word(peek, state + STATE_PREVIOUS) == 0)
			return state;
	}
	return 0;
}

static void list_thread_states(struct gt_interpreter *interpreter)
{
	const struct gt_peek *peek = interpreter->heap.peek;
	const struct gt_python_layout *layout = interpreter->heap.layout;
	uint64_t next = gt_python_word(peek, interpreter->runtime + layout->runtime_interpreters);
	for (int i = 0; next && i < MOST_INTERPRETERS; i++) {
		uint64_t previous = 0;
		for (uint64_t state = first_thread_state(peek, next);
		     state && gt_python_word(peek, state + STATE_PREVIOUS) == previous &&
		     interpreter->thread_states->len < GT_MAX_THREADS;
		     state = gt_python_word(peek, state + STATE_NEXT)) {
			g_array_append_val(interpreter->thread_states, state);
			previous = state;
		}
		next = gt_python_word(peek, next + layout->interpreter_next);
	}
}

static void find_data(struct gt_interpreter *interpreter, const struct gt_image *image)
{
	GElf_Phdr segment;
	for (int i = 0; gelf_getphdr(image->elf->elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_W &&
		    segment.p_memsz > interpreter->data_size) {
			interpreter->data = image->bias + segment.p_vaddr;
			interpreter->data_size = MIN(segment.p_memsz, LARGEST_DATA);
		}
}

bool gt_interpreter_init(struct gt_interpreter *interpreter, struct gt_target *target,
			 GError **error)
{
	struct gt_image *image = find_image(target, error);
	if (!image)
		return false;
	if (target->processor->word != GT_PYTHON_WORD)
		return gt_fail(error, GT_ERROR_FORMAT, "this Python is a %d-bit build",
			       8 * (int)target->processor->word);
	int minor = find_minor_version(target, image);
	if (minor == GT_ABSENT)
		return gt_fail(error, GT_ERROR_FORMAT, "this Python is older than 3.7");
	if (!gt_python_layout(minor))
		return gt_fail(error, GT_ERROR_FORMAT, "Python 3.%d is newer than this graphtop",
			       minor);
	if (address_of(image, "_Py_MergeZeroLocalRefcount", NULL))
		return gt_fail(error, GT_ERROR_FORMAT, "this Python is a free-threaded build");

	*interpreter = (struct gt_interpreter){
		.thread_states = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
	};
	gt_python_heap_init(&interpreter->heap, &target->peek, gt_python_layout(minor));
	find_data(interpreter, image);
	interpreter->runtime = address_of(image, "_PyRuntime", &interpreter->runtime_size);
	list_thread_states(interpreter);
	return true;
}

void gt_interpreter_clear(struct gt_interpreter *interpreter)
{
	g_clear_pointer(&interpreter->thread_states, g_array_unref);
	gt_python_heap_clear(&interpreter->heap);
}

static bool is_thread_state(const struct gt_interpreter *interpreter, uint64_t address)
{
	for (unsigned i = 0; i < interpreter->thread_states->len; i++)
		if (g_array_index(interpreter->thread_states, uint64_t, i) == address)
			return true;
	return false;
}

/* The GIL is somewhere in _PyRuntime: {switch interval, last holder, locked, switch count, ...}. */
bool gt_interpreter_gil(const struct gt_interpreter *interpreter, struct gt_gil *ret)
{
	const struct gt_peek *peek = interpreter->heap.peek;
	uint64_t end = interpreter->runtime + MIN(interpreter->runtime_size, LARGEST_RUNTIME);
	for (uint64_t at = interpreter->runtime; at < end; at += GT_PYTHON_WORD) {
		struct {
			uintptr_t interval_us, holder;
			uintptr_t locked; // An int, and any padding.
			uintptr_t switches;
		} gil;
		if (gt_peek_bytes(peek, at, &gil, sizeof gil) && gil.interval_us > 0 &&
		    gil.interval_us <= LONGEST_SWITCH_INTERVAL_US && gil.locked <= 1 &&
		    gil.switches > 0 && (uint64_t)gil.switches >> 40 == 0 &&
		    is_thread_state(interpreter, gil.holder) &&
		    !is_thread_state(interpreter, gt_python_word(peek, at - GT_PYTHON_WORD))) {
			*ret = (struct gt_gil){ at, at + GIL_SIZE, gil.locked ? gil.holder : 0 };
			return true;
		}
	}
	return false;
}

// The table of handlers has an entry {tripped, handler} for each signal.
enum {
	HANDLER_ENTRY = 2 * GT_PYTHON_WORD,
	STANDARD_SIGNALS = 33,
	LIKE_ENTRIES = 24,
};

/* The table is private, but ends with the real-time signals, which all have SIG_DFL, an int. */
static bool starts_real_time_handlers(const struct gt_python_heap *heap, uint64_t at)
{
	uint64_t handler = gt_python_word(heap->peek, at);
	for (uint64_t i = 1; handler && i < LIKE_ENTRIES; i++)
		if (gt_python_word(heap->peek, at + i * HANDLER_ENTRY) != handler ||
		    gt_peek_int(heap->peek, at + i * HANDLER_ENTRY - GT_PYTHON_WORD))
			return false;
	return gt_python_small_int(heap, handler) == 0;
}

GArray *gt_interpreter_signal_handlers(const struct gt_interpreter *interpreter)
{
	const struct gt_python_heap *heap = &interpreter->heap;
	GArray *handlers = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	for (uint64_t at = interpreter->data & -GT_PYTHON_WORD;
	     at < interpreter->data + interpreter->data_size; at += GT_PYTHON_WORD) {
		if (!starts_real_time_handlers(heap, at))
			continue;
		for (uint64_t i = 1; i <= STANDARD_SIGNALS; i++) {
			uint64_t handler = gt_python_word(heap->peek, at - i * HANDLER_ENTRY);
			if (gt_python_is(heap, handler, "function") ||
			    gt_python_is(heap, handler, "method") ||
			    gt_python_is(heap, handler, "functools.partial"))
				g_array_append_val(handlers, handler);
		}
		break;
	}
	return handlers;
}

/* Its place has moved between patch releases, but sys is always among its first entries. */
uint64_t gt_interpreter_modules(const struct gt_interpreter *interpreter)
{
	const struct gt_python_heap *heap = &interpreter->heap;
	const GArray *states = interpreter->thread_states;
	uint64_t oldest = states->len ? g_array_index(states, uint64_t, states->len - 1) : 0;
	uint64_t start = gt_python_word(heap->peek, oldest + STATE_INTERPRETER);
	for (uint64_t at = start; start && at < start + INTERPRETER_REACH; at += GT_PYTHON_WORD) {
		g_autoptr(GArray) items = gt_python_items_new();
		gt_python_dict_items(heap, gt_python_word(heap->peek, at), FIRST_MODULES, items);
		if (gt_python_is(heap, gt_python_find_item(heap, items, "sys"), "module"))
			return gt_python_word(heap->peek, at);
	}
	return 0;
}
