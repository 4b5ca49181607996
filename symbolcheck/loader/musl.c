#include "symbolcheck/loader/musl.h"

#include "common/base/text.h"

enum gt_libc gt_dso_libc(const struct gt_dso *object)
{
	if (GT_MATCHES(object->interpreter, "*/ld-musl-*"))
		return GT_LIBC_MUSL;
	gt_each(char, name, object->needed) {
		if (GT_MATCHES(name, "libc.so.6", "ld-linux*"))
			return GT_LIBC_GLIBC;
		if (GT_MATCHES(name, "libc.musl-*", "libc.so"))
			return GT_LIBC_MUSL;
	}
	return GT_LIBC_UNKNOWN;
}

const char *gt_musl_loader(const struct gt_machine *machine)
{
	switch (machine->processor) {
	case EM_AARCH64:
		return "/lib/ld-musl-aarch64.so.1";
	case EM_ARM:
		return machine->flags & EF_ARM_ABI_FLOAT_SOFT ? "/lib/ld-musl-arm.so.1"
							      : "/lib/ld-musl-armhf.so.1";
	case EM_X86_64:
		return "/lib/ld-musl-x86_64.so.1";
	case EM_386:
		return "/lib/ld-musl-i386.so.1";
	case EM_RISCV:
		return "/lib/ld-musl-riscv64.so.1";
	default:
		return NULL;
	}
}

char *gt_musl_default_path(const struct gt_rootfs *root, const char *loader)
{
	g_autofree char *prefix = gt_text_capture(loader, "^(.*)/[^/]*/[^/]*$");
	g_autofree char *name = gt_text_capture(gt_text_basename(loader), "^([^.]*)");
	g_autofree char *path = g_strdup_printf("%s/etc/%s.path", prefix ? prefix : "", name);
	char *list = gt_rootfs_read(root, path, NULL);
	return list ? g_strdelimit(g_strstrip(list), "\n", ':')
		    : g_strdup("/lib:/usr/local/lib:/usr/lib");
}

bool gt_musl_answers_to(const char *name)
{
	return GT_MATCHES(name, "lib[cm].*", "libpthread.*", "librt.*", "libdl.*", "libutil.*",
			  "libxnet.*");
}
