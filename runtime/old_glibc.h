/*
 * Included before every file of the shared libraries on x86-64, so that what is built on a new
 * system loads on glibc 2.28. Since 2.32 these functions have newer versions that do the same,
 * and since 2.38 the headers rename strtoul() to one that differs only in bases 0 and 2.
 */
#ifndef GT_OLD_GLIBC_H
#define GT_OLD_GLIBC_H
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

__asm__(".symver pthread_create, pthread_create@GLIBC_2.2.5\n"
	".symver pthread_detach, pthread_detach@GLIBC_2.2.5\n"
	".symver pthread_key_create, pthread_key_create@GLIBC_2.2.5\n"
	".symver pthread_setspecific, pthread_setspecific@GLIBC_2.2.5\n"
	".symver pthread_sigmask, pthread_sigmask@GLIBC_2.2.5\n"
	".symver __isoc23_strtoul, strtoul@GLIBC_2.2.5\n");

/* These were not exported before 2.33. On x86-64 the kernel's struct stat is glibc's. */
#define fstat(fd, status) ((int)syscall(SYS_fstat, (fd), (status)))
#define lstat(path, status) ((int)syscall(SYS_lstat, (path), (status)))

#endif
