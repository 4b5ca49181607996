#include "tests/fuzz/fuzz.h"

#include <string.h>
#include <sys/mman.h>

const char *input_as_file(struct input input)
{
	static int fd;
	static char *path;
	if (!path) {
		fd = memfd_create("input", MFD_CLOEXEC);
		path = g_strdup_printf("/proc/self/fd/%d", fd);
	}
	g_assert(ftruncate(fd, (off_t)input.size) == 0);
	g_assert(pwrite(fd, input.bytes, input.size, 0) == (ssize_t)input.size);
	return path;
}

bool input_as_memory(void *input, uint64_t address, void *out, size_t size)
{
	const struct input *memory = input;
	uint64_t offset = address - INPUT_ADDRESS;
	if (offset > memory->size || size > memory->size - offset)
		return false;
	memcpy(out, memory->bytes + offset, size);
	return true;
}

bool accepted(bool is_accepted, GError **error)
{
	g_assert(is_accepted ? !*error : *error && *(*error)->message);
	g_clear_error(error);
	return is_accepted;
}

/* A warning from GLib means that it was misused. */
__attribute__((constructor)) static void make_warnings_fatal(void)
{
	g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	fuzz((struct input){ bytes, size });
	return 0;
}
