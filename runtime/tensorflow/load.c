/* Noticing TensorFlow's libraries when they have been relocated, and before any of their code runs.
 */
#include "runtime/tensorflow/load.h"

#include <errno.h>

#include "common/freestanding/tensorflow/ops.h"
#include "runtime/tensorflow/patch.h"

enum {
	MOST_LIBRARIES = 256
};

static struct dl_phdr_info known[MOST_LIBRARIES];
static uintptr_t code_ends[MOST_LIBRARIES];
static unsigned known_count;
static unsigned long long loads_seen;

static int note_library(struct dl_phdr_info *loaded, size_t size, void *loads)
{
	(void)size;
	*(unsigned long long *)loads = loaded->dlpi_adds;
	if (loaded->dlpi_adds == loads_seen)
		return 1;
	for (unsigned i = 0; i < known_count; i++)
		if (known[i].dlpi_phdr == loaded->dlpi_phdr)
			return 0;
	if (known_count == MOST_LIBRARIES || !gt_tf_is_library(loaded->dlpi_name))
		return 0;
	for (int i = 0; i < loaded->dlpi_phnum; i++)
		if (loaded->dlpi_phdr[i].p_type == PT_LOAD && loaded->dlpi_phdr[i].p_flags & PF_X)
			code_ends[known_count] = loaded->dlpi_addr + loaded->dlpi_phdr[i].p_vaddr +
						 loaded->dlpi_phdr[i].p_memsz;
	known[known_count++] = *loaded;
	return 0;
}

bool gt_is_tensorflow_code(uint64_t address)
{
	for (unsigned i = 0; i < known_count; i++)
		if (known[i].dlpi_addr <= address && address < code_ends[i])
			return true;
	return false;
}

static void for_libraries_from(unsigned first, void (*action)(const struct gt_library *))
{
	struct gt_library library;
	for (unsigned i = first; i < known_count; i++)
		if (gt_library_open(&library, &known[i])) {
			action(&library);
			gt_library_close(&library);
		}
}

/*
 * The start-up code of every library calls this function if anything defines it; it is meant for
 * gprof. The loader's lock is held, so no library is half loaded and no other thread is in here.
 * Wrapping dlopen() instead would change whose RUNPATH it searches.
 */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void __gmon_start__(void)
{
	int saved_errno = errno;
	unsigned first_new = known_count;
	unsigned long long loads = 0;
	dl_iterate_phdr(note_library, &loads);
	loads_seen = loads;
	for_libraries_from(first_new, gt_patch_bind);
	for_libraries_from(first_new, gt_patch_apply);
	errno = saved_errno;
}
