#include "symbolcheck/loader/identify.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/base.h"
#include "common/freestanding/glob.h"

enum {
	HEAD_BYTES = 1024
};

static const char linker_script[] =
	"a linker script, which only ld can read; use the library that it names";

static const struct {
	const char *magic, *kind;
} kinds[] = {
	{ "\177ELF", "an ELF file that is truncated or has a damaged header" },
	{ "!<arch>\n", "a static archive; link it into a library with -shared" },
	{ "!<thin>\n", "a static archive; link it into a library with -shared" },
	{ "\xcf\xfa\xed\xfe", "a macOS library (Mach-O); get the Linux build" },
	{ "\xce\xfa\xed\xfe", "a macOS library (Mach-O); get the Linux build" },
	{ "\xca\xfe\xba\xbe", "a universal macOS library (Mach-O); get the Linux build" },
	{ "MZ", "a Windows library (PE); get the Linux build" },
	{ "version https://git-lfs", "a Git LFS pointer; run `git lfs pull`" },
	{ "PK\x03\x04", "a zip archive; unpack it, or name it .whl if it is a wheel" },
	{ "\x1f\x8b", "compressed with gzip; unpack it" },
	{ "BC\xc0\xde", "LLVM bitcode that was never linked" },
	{ "#!", "a script" },
};

/* Returns what kind of file it is, in words; or NULL with errno set if it cannot be read. */
static const char *kind_of(const char *path)
{
	struct stat status;
	if (stat(path, &status) != 0)
		return NULL;
	if (!S_ISREG(status.st_mode))
		return S_ISDIR(status.st_mode) ? "a directory" : "not a regular file";
	char head[HEAD_BYTES + 1] = { 0 };
	gt_autofd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t length = fd < 0 ? -1 : read(fd, head, HEAD_BYTES);
	if (length <= 0)
		return length == 0 ? "empty" : NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (g_str_has_prefix(head, kinds[i].magic))
			return kinds[i].kind;
	if (strlen(head) < (size_t)length)
		return "not an ELF file";
	if (GT_MATCHES(head, "*GROUP*(*", "*INPUT*(*", "*GNU ld script*"))
		return linker_script;
	if (length < 256 && GT_MATCHES(head, "*.so*") && !strpbrk(head, " \n"))
		return "a symbolic link that was copied as text; make the link again";
	return "text, not an ELF file";
}

void gt_identify_other_file(const char *path, const char *name, GError **error)
{
	const char *kind = kind_of(path);
	if (kind)
		gt_fail(error, GT_ERROR_FORMAT, "%s is %s", name, kind);
	else
		gt_fail(error, GT_ERROR_IO, "cannot open %s: %s", name,
			errno == ELOOP ? "it is a loop of symbolic links" : g_strerror(errno));
}

bool gt_identify_is_linker_script(const char *path)
{
	return kind_of(path) == linker_script;
}
