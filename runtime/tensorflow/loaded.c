#include "runtime/tensorflow/loaded.h"

#include "common/freestanding/framework_files.h"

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
	if (known_count == MOST_LIBRARIES ||
	    !gt_framework_files_include(&gt_tensorflow_files, loaded->dlpi_name))
		return 0;
	for (int i = 0; i < loaded->dlpi_phnum; i++)
		if (loaded->dlpi_phdr[i].p_type == PT_LOAD && loaded->dlpi_phdr[i].p_flags & PF_X)
			code_ends[known_count] = loaded->dlpi_addr + loaded->dlpi_phdr[i].p_vaddr +
						 loaded->dlpi_phdr[i].p_memsz;
	known[known_count++] = *loaded;
	return 0;
}

unsigned gt_tfprobe_loaded_update(void)
{
	unsigned first_new = known_count;
	unsigned long long loads = 0;
	dl_iterate_phdr(note_library, &loads);
	loads_seen = loads;
	return first_new;
}

bool gt_tfprobe_is_tensorflow_code(uint64_t address)
{
	for (unsigned i = 0; i < known_count; i++)
		if (known[i].dlpi_addr <= address && address < code_ends[i])
			return true;
	return false;
}

void gt_tfprobe_loaded_each(unsigned first, void (*action)(const struct gt_tfprobe_library *))
{
	struct gt_tfprobe_library library;
	for (unsigned i = first; i < known_count; i++)
		if (gt_tfprobe_library_open(&library, &known[i])) {
			action(&library);
			gt_tfprobe_library_close(&library);
		}
}
