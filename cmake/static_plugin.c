/*
 * A static program can load a library only beside the very glibc that it was linked with. So the
 * static graphtop-example has its plugin built in, and the linker sends its dl calls here.
 */
#include <string.h>

#include "runtime/executor/kernel.h"

extern const struct ex_plugin ex_plugin;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
void *__wrap_dlopen(const char *path, int flags)
{
	(void)flags;
	const char *slash = strrchr(path, '/');
	return strcmp(slash ? slash + 1 : path, "ex_linear.so") == 0 ? (void *)&ex_plugin : NULL;
}

void *__wrap_dlsym(void *library, const char *name)
{
	return strcmp(name, "ex_plugin") == 0 ? library : NULL;
}

int __wrap_dlclose(void *library)
{
	(void)library;
	return 0;
}

const char *__wrap_dlerror(void)
{
	return "a static build has only ex_linear.so, which is built in";
}
// NOLINTEND(bugprone-reserved-identifier)
