#include "common/elf/file.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

static struct gt_elf *wrap(Elf *elf, void *buffer)
{
	struct gt_elf *file = g_new0(struct gt_elf, 1);
	file->elf = elf;
	file->buffer = buffer;
	if (elf_kind(elf) != ELF_K_ELF)
		g_clear_pointer(&file, gt_elf_free);
	return file;
}

struct gt_elf *gt_elf_open(const char *path, GError **error)
{
	// Merely opening a device can have effects, and opening a FIFO blocks.
	struct stat status = { 0 };
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
		gt_fail(error, GT_ERROR_FORMAT, "%s is not a regular file", path);
		return NULL;
	}
	gt_autofd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0) {
		gt_fail(error, GT_ERROR_IO, "cannot open %s: %s", path, g_strerror(errno));
		return NULL;
	}
	elf_version(EV_CURRENT);
	struct gt_elf *file = wrap(elf_begin(fd, ELF_C_READ_MMAP, NULL), NULL);
	if (!file) {
		gt_fail(error, GT_ERROR_FORMAT, "%s is not an ELF file", path);
		return NULL;
	}
	elf_cntl(file->elf, ELF_C_FDDONE);
	file->inode = status.st_ino;
	return file;
}

struct gt_elf *gt_elf_from_memory(void *buffer, size_t size)
{
	elf_version(EV_CURRENT);
	return wrap(elf_memory(buffer, size), buffer);
}

void gt_elf_free(struct gt_elf *file)
{
	if (!file)
		return;
	if (file->cfi)
		dwarf_cfi_end(file->cfi);
	elf_end(file->elf);
	g_free(file->buffer);
	g_free(file);
}

const uint8_t *gt_elf_bytes(struct gt_elf *file, size_t *size)
{
	return (const uint8_t *)elf_rawfile(file->elf, size);
}

bool gt_elf_segment(struct gt_elf *file, uint32_t type, GElf_Phdr *ret)
{
	for (int i = 0; gelf_getphdr(file->elf, i, ret); i++)
		if (ret->p_type == type)
			return true;
	return false;
}

Elf_Scn *gt_elf_section(struct gt_elf *file, const char *name, GElf_Shdr *ret)
{
	size_t names;
	if (elf_getshdrstrndx(file->elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, ret) &&
		    g_strcmp0(elf_strptr(file->elf, names, ret->sh_name), name) == 0)
			return section;
	return NULL;
}

char *gt_elf_format_build_id(const uint8_t *id, size_t length)
{
	GString *hex = g_string_new(NULL);
	for (size_t i = 0; i < MIN(length, 64); i++)
		g_string_append_printf(hex, "%02x", id[i]);
	return g_string_free(hex, FALSE);
}

char *gt_elf_build_id(struct gt_elf *file)
{
	const void *id;
	ssize_t length = dwelf_elf_gnu_build_id(file->elf, &id);
	return length > 0 ? gt_elf_format_build_id(id, (size_t)length) : NULL;
}

bool gt_elf_has_all_symbols(struct gt_elf *file)
{
	GElf_Shdr header;
	return gt_elf_section(file, ".symtab", &header) && header.sh_type == SHT_SYMTAB;
}

Dwarf_Frame *gt_elf_unwind_rules(struct gt_elf *file, uint64_t address)
{
	if (!file->cfi)
		file->cfi = dwarf_getcfi_elf(file->elf);
	Dwarf_Frame *rules = NULL;
	return dwarf_cfi_addrframe(file->cfi, address, &rules) == 0 ? rules : NULL;
}

struct index_entry {
	int32_t function, description;
};

static bool find_loaded_segment(struct gt_elf *file, uint64_t address, GElf_Phdr *ret)
{
	for (int i = 0; gelf_getphdr(file->elf, i, ret); i++)
		if (ret->p_type == PT_LOAD && address - ret->p_vaddr < ret->p_filesz)
			return true;
	return false;
}

bool gt_elf_frame_index(struct gt_elf *file, struct gt_elf_frame_index *ret)
{
	struct {
		uint8_t version, frames_encoding, count_encoding, table_encoding;
		int32_t frames;
		uint32_t count;
	} header;
	GElf_Phdr index, segment;
	size_t file_size = 0;
	const uint8_t *bytes = gt_elf_bytes(file, &file_size);
	if (!bytes || !gt_elf_segment(file, PT_GNU_EH_FRAME, &index) ||
	    !find_loaded_segment(file, index.p_vaddr, &segment) || segment.p_offset > file_size)
		return false;
	uint64_t size = MIN(segment.p_filesz, file_size - segment.p_offset);
	uint64_t start = index.p_vaddr - segment.p_vaddr;
	if (start > size || size - start < sizeof header)
		return false;
	memcpy(&header, bytes + segment.p_offset + start, sizeof header);
	*ret = (struct gt_elf_frame_index){ .address = index.p_vaddr,
					    .entries_address = index.p_vaddr + sizeof header,
					    .count = header.count,
					    .segment = bytes + segment.p_offset,
					    .segment_address = segment.p_vaddr,
					    .segment_size = size };
	return header.count_encoding == DW_EH_PE_udata4 &&
	       header.table_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4) &&
	       header.count <= (size - start - sizeof header) / sizeof(struct index_entry);
}

/* libdw searches .eh_frame_hdr too, but does not tell where the function that it found starts. */
uint64_t gt_elf_function_start(struct gt_elf *file, uint64_t address)
{
	struct gt_elf_frame_index index;
	if (!gt_elf_frame_index(file, &index))
		return 0;
	const uint8_t *entries = index.segment + (index.entries_address - index.segment_address);
	uint64_t found = 0;
	for (size_t low = 0, high = index.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		struct index_entry entry;
		memcpy(&entry, entries + middle * sizeof entry, sizeof entry);
		uint64_t start = index.address + (uint64_t)entry.function;
		if (start <= address) {
			found = start;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return found;
}
