#include "common/process/core.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "common/freestanding/limits.h"
#include "common/process/procfs.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

enum {
	MOST_SEGMENTS = 1 << 20,
	MOST_NOTE_BYTES = 1 << 30,
};

struct notes {
	struct gt_core *core;
	bool is_from_debugger, has_signal;
};

const struct gt_core_segment *gt_core_segment(const struct gt_core *core, uint64_t address)
{
	for (unsigned low = 0, high = core->segments->len; low < high;) {
		unsigned middle = low + (high - low) / 2;
		const struct gt_core_segment *segment =
			&g_array_index(core->segments, struct gt_core_segment, middle);
		if (address < segment->start)
			high = middle;
		else if (address >= segment->end)
			low = middle + 1;
		else
			return segment;
	}
	return NULL;
}

size_t gt_core_copy(const struct gt_core *core, uint64_t address, void *out, size_t size)
{
	const struct gt_core_segment *segment = gt_core_segment(core, address);
	if (!segment || address - segment->start >= segment->bytes)
		return 0;
	uint64_t skipped = address - segment->start;
	ssize_t copied = pread(core->fd, out, MIN(size, segment->bytes - skipped),
			       (off_t)(segment->offset + skipped));
	return (size_t)MAX(copied, 0);
}

/* x86-64 keeps glibc's thread descriptor, which points to itself, in a register. */
static void find_descriptor(const struct gt_core *core, struct gt_core_thread *thread)
{
#ifdef __x86_64__
	enum {
		DESCRIPTOR_TID = 720
	};
	uint64_t descriptor =
		thread->registers[offsetof(struct user_regs_struct, fs_base) / GT_WORD];
	uint64_t self = 0;
	int32_t tid = 0;
	gt_core_copy(core, descriptor + 2 * GT_WORD, &self, sizeof self);
	gt_core_copy(core, descriptor + DESCRIPTOR_TID, &tid, sizeof tid);
	if (self == descriptor && tid > 0) {
		thread->descriptor = descriptor;
		thread->local_tid = tid;
	}
#else
	(void)core;
	(void)thread;
#endif
}

static void add_thread(struct gt_core *core, const uint8_t *bytes)
{
	struct elf_prstatus status;
	memcpy(&status, bytes, sizeof status);
	struct gt_core_thread thread = { .tid = status.pr_pid, .local_tid = status.pr_pid };
	memcpy(thread.registers, status.pr_reg, sizeof status.pr_reg);
	find_descriptor(core, &thread);
	if (thread.tid > 0 && core->threads->len < GT_MAX_THREADS)
		g_array_append_val(core->threads, thread);
}

static void read_identity(struct notes *notes, const uint8_t *bytes)
{
	struct gt_core *core = notes->core;
	struct elf_prpsinfo info;
	memcpy(&info, bytes, sizeof info);
	core->pid = info.pr_pid;
	core->parent = info.pr_ppid;
	core->forked = info.pr_flag & GT_FORKED_WITHOUT_EXEC;
	core->name = g_strndup(info.pr_fname, sizeof info.pr_fname);
	core->command = g_strchomp(g_strndup(info.pr_psargs, sizeof info.pr_psargs));
	notes->is_from_debugger = info.pr_sname == 't';
}

/* A signal that another process sent only asked for the core, so it is no crash. */
static void read_signal(struct notes *notes, const uint8_t *bytes)
{
	siginfo_t info;
	memcpy(&info, bytes, sizeof info);
	const struct gt_core *core = notes->core;
	bool is_fault = info.si_code > 0 && info.si_signo != SIGQUIT && info.si_signo != SIGSTOP &&
			info.si_signo != SIGXCPU && info.si_signo != SIGTRAP &&
			info.si_signo != SIGINT;
	bool is_abort = info.si_code == SI_TKILL && info.si_pid == core->pid;
	if (!notes->has_signal && (is_fault || is_abort))
		notes->core->crash_signal = info.si_signo;
	notes->has_signal = true;
}

static uint64_t word_at(const uint8_t *bytes, size_t index)
{
	unsigned long word;
	memcpy(&word, bytes + index * sizeof word, sizeof word);
	return word;
}

static void read_auxiliary_vector(struct gt_core *core, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i + 1 < size / sizeof(long); i += 2)
		if (word_at(bytes, i) == AT_SYSINFO_EHDR)
			core->vdso = word_at(bytes, i + 1);
		else if (word_at(bytes, i) == AT_PHDR)
			core->program_headers = word_at(bytes, i + 1);
}

/* NT_FILE holds a count, the unit of offsets, {start, end, offset} for each file, and the paths. */
static void read_files(struct gt_core *core, const uint8_t *bytes, size_t size)
{
	size_t words = size / sizeof(long);
	if (words < 2 || word_at(bytes, 0) > MIN((words - 2) / 3, MOST_SEGMENTS))
		return;
	size_t count = word_at(bytes, 0), at = (2 + 3 * count) * sizeof(long);
	for (size_t i = 0; i < count && at < size; i++) {
		const char *path = (const char *)bytes + at;
		size_t length = strnlen(path, size - at);
		struct gt_core_file file = { word_at(bytes, 2 + 3 * i), word_at(bytes, 3 + 3 * i),
					     word_at(bytes, 4 + 3 * i) * word_at(bytes, 1), NULL };
		at += length + 1;
		if (file.end <= file.start)
			continue;
		file.path = g_strdelimit(g_strndup(path, length), "\n", '?');
		g_array_append_val(core->files, file);
	}
}

static void read_note(struct notes *notes, const GElf_Nhdr *note, const uint8_t *bytes)
{
	struct gt_core *core = notes->core;
	if (note->n_type == NT_PRSTATUS && note->n_descsz == sizeof(struct elf_prstatus))
		add_thread(core, bytes);
	else if (note->n_type == NT_PRPSINFO && note->n_descsz == sizeof(struct elf_prpsinfo) &&
		 !core->name)
		read_identity(notes, bytes);
	else if (note->n_type == NT_SIGINFO && note->n_descsz == sizeof(siginfo_t))
		read_signal(notes, bytes);
	else if (note->n_type == NT_AUXV)
		read_auxiliary_vector(core, bytes, note->n_descsz);
	else if (note->n_type == NT_FILE && !core->files->len)
		read_files(core, bytes, note->n_descsz);
}

static bool read_notes(struct gt_core *core, Elf *elf, const GElf_Phdr *segment, GError **error)
{
	struct notes notes = { .core = core };
	Elf_Data *data = segment->p_filesz <= MOST_NOTE_BYTES
				 ? elf_getdata_rawchunk(elf, (int64_t)segment->p_offset,
							segment->p_filesz, ELF_T_NHDR)
				 : NULL;
	GElf_Nhdr note;
	size_t name, body;
	for (size_t at = 0; data && (at = gelf_getnote(data, at, &note, &name, &body));)
		if (note.n_namesz == sizeof "CORE" &&
		    memcmp((char *)data->d_buf + name, "CORE", sizeof "CORE") == 0)
			read_note(&notes, &note, (uint8_t *)data->d_buf + body);
	// gdb can tell no signal for a thread that was already stopped when it attached.
	core->was_stopped = notes.is_from_debugger && !notes.has_signal;
	return (core->threads->len && core->pid > 0) ||
	       gt_fail(error, GT_ERROR_FORMAT,
		       "the core lists no threads: the file is cut short or corrupt");
}

static void add_segment(struct gt_core *core, const GElf_Phdr *header, uint64_t file_size)
{
	struct gt_core_segment segment = { header->p_vaddr, header->p_vaddr + header->p_memsz,
					   header->p_offset, MIN(header->p_filesz, header->p_memsz),
					   header->p_flags };
	uint64_t present = MIN(segment.bytes, file_size - MIN(segment.offset, file_size));
	core->missing_bytes += segment.bytes - present;
	segment.bytes = present;
	if (segment.start < segment.end && (segment.start | segment.end) % GT_WORD == 0)
		g_array_append_val(core->segments, segment);
}

/* Segments and files both begin with their start and end. */
static int compare_starts(const void *a, const void *b)
{
	uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
	return (left > right) - (left < right);
}

/* Under kernel.core_sort_vma, ranges are dumped by size. One that overlaps another is emptied. */
static void sort_ranges(GArray *ranges)
{
	g_array_sort(ranges, compare_starts);
	uint64_t last_end = 0;
	for (size_t i = 0; i < ranges->len; i++) {
		uint64_t *range = (void *)(ranges->data + i * g_array_get_element_size(ranges));
		if (range[0] < last_end)
			range[0] = range[1] = last_end;
		last_end = range[1];
	}
}

static void file_clear(void *file)
{
	g_free(((struct gt_core_file *)file)->path);
}

struct gt_core *gt_core_open(int fd, GError **error)
{
	g_autoptr(gt_core) core = g_new0(struct gt_core, 1);
	core->segments = g_array_new(FALSE, FALSE, sizeof(struct gt_core_segment));
	core->threads = g_array_new(FALSE, FALSE, sizeof(struct gt_core_thread));
	core->files = g_array_new(FALSE, FALSE, sizeof(struct gt_core_file));
	g_array_set_clear_func(core->files, file_clear);
	core->fd = fd;
	struct stat status;
	if (core->fd < 0 || fstat(core->fd, &status) != 0) {
		gt_fail(error, GT_ERROR_IO, "%s", g_strerror(errno));
		return NULL;
	}
	elf_version(EV_CURRENT);
	g_autoptr(Elf) elf = elf_begin(core->fd, ELF_C_READ, NULL);
	GElf_Ehdr header;
	if (!elf || !gelf_getehdr(elf, &header) || header.e_type != ET_CORE) {
		gt_fail(error, GT_ERROR_FORMAT,
			"this is not a graphtop snapshot, and though it is an ELF file it is no "
			"core");
		return NULL;
	}
	GElf_Phdr segment, notes = { 0 };
	for (int i = 0; i < MOST_SEGMENTS && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			add_segment(core, &segment, (uint64_t)status.st_size);
		else if (segment.p_type == PT_NOTE)
			notes = segment;
	bool is_native = header.e_machine == GT_NATIVE_MACHINE &&
			 header.e_ident[EI_CLASS] == (sizeof(long) == 8 ? ELFCLASS64 : ELFCLASS32);
	sort_ranges(core->segments);
	if (is_native && !read_notes(core, elf, &notes, error))
		return NULL;
	sort_ranges(core->files);
	return g_steal_pointer(&core);
}

void gt_core_free(struct gt_core *core)
{
	if (!core)
		return;
	gt_close_guard(&core->fd);
	g_array_unref(core->segments);
	g_array_unref(core->files);
	g_array_unref(core->threads);
	g_free(core->name);
	g_free(core->command);
	g_free(core);
}
