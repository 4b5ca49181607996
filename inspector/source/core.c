#include "inspector/source/core.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "common/elf/file.h"
#include "common/slots/layout.h"
#include "inspector/source/slots.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

static bool starts_with(int fd, uint64_t offset, const char *magic)
{
	char head[sizeof GT_SLOTS_MAGIC];
	return gt_peek_file(GINT_TO_POINTER(fd), offset, head, strlen(magic)) &&
	       memcmp(head, magic, strlen(magic)) == 0;
}

bool gt_core_is_elf(const char *path)
{
	// Opening a FIFO twice would lose its writer.
	gt_autofd int fd =
		g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	return starts_with(fd, 0, ELFMAG);
}

static bool find_slots(int fd, uint64_t *ret, GError **error)
{
	elf_version(EV_CURRENT);
	g_autoptr(Elf) elf = elf_begin(fd, ELF_C_READ, NULL);
	GElf_Ehdr header;
	GElf_Phdr segment;
	if (!elf || !gelf_getehdr(elf, &header) || header.e_type != ET_CORE)
		return gt_fail(error, GT_ERROR_FORMAT,
			       "this is not a graphtop snapshot, and though it is an ELF file it "
			       "is no core");
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_filesz >= sizeof(struct gt_slots) &&
		    starts_with(fd, segment.p_offset, GT_SLOTS_MAGIC)) {
			*ret = segment.p_offset;
			return true;
		}
	return gt_fail(error, GT_ERROR_FORMAT,
		       "the core holds no slots of an instrumented runtime: the process was not "
		       "started by `graphtop run`, or the file is cut short");
}

bool gt_core_read(struct gt_snapshot *snapshot, const char *path, GError **error)
{
	gt_autofd int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return gt_fail(error, GT_ERROR_IO, "cannot open %s: %s", path, g_strerror(errno));
	struct gt_peek peek = { gt_peek_file, GINT_TO_POINTER(fd) };
	uint64_t base = 0;
	g_autoptr(gt_snapshot) read =
		find_slots(fd, &base, error)
			? gt_slots_load(&peek, base, GT_ABSENT, GT_DEPTH_DETAILS, "core", error)
			: NULL;
	if (!read) {
		g_prefix_error(error, "%s: ", path);
		return false;
	}
	struct gt_process *process = read->processes->pdata[0];
	gt_gap_add(process->gaps, "stacks, and waits outside the runtime",
		   "only the runtime's slots are read from a core file", "open the core in gdb");
	gt_snapshot_move(snapshot, read);
	return true;
}
