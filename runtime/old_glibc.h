/*
 * Included before every file of the shared libraries on 64-bit machines, so that what is built on a
 * new system loads on glibc 2.17. Since 2.28 the headers rename fcntl() to one that does the same,
 * and since 2.38 the headers rename strtoul() to one that differs only in bases 0 and 2.
 */
#if !defined(GT_OLD_GLIBC_H) && !defined(__ASSEMBLER__)
#define GT_OLD_GLIBC_H
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __aarch64__
#define GT_KEEP_OLD(name, old) ".symver " #name ", " #old "@GLIBC_2.17\n"
#else
#define GT_KEEP_OLD(name, old) ".symver " #name ", " #old "@GLIBC_2.2.5\n"
#endif

__asm__(GT_KEEP_OLD(fcntl64, fcntl) GT_KEEP_OLD(__isoc23_strtoul, strtoul));

/* These were not exported before 2.33. On both machines the kernel's struct stat is glibc's. */
#define fstat(fd, status) ((int)syscall(SYS_fstat, (fd), (status)))
#define lstat(path, status)                                                                        \
	((int)syscall(SYS_newfstatat, AT_FDCWD, (path), (status), AT_SYMLINK_NOFOLLOW))

#endif
