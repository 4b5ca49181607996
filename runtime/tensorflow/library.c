#include "runtime/tensorflow/library.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const void *bytes_at(const struct gt_tfprobe_library *library, uint64_t offset,
			    uint64_t size)
{
	return offset <= library->file_size && size <= library->file_size - offset
		       ? library->file + offset
		       : NULL;
}

static bool is_the_loaded_file(const struct gt_tfprobe_library *library)
{
	const ElfW(Ehdr) *header = bytes_at(library, 0, sizeof *header);
	size_t size = library->loaded.dlpi_phnum * sizeof(ElfW(Phdr));
	const void *segments = header ? bytes_at(library, header->e_phoff, size) : NULL;
	return segments && memcmp(segments, library->loaded.dlpi_phdr, size) == 0;
}

bool gt_tfprobe_library_open(struct gt_tfprobe_library *library, const struct dl_phdr_info *loaded)
{
	struct stat status;
	int fd = open(loaded->dlpi_name, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	size_t size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
	*library = (struct gt_tfprobe_library){ *loaded,
						mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0),
						size };
	close(fd);
	if (library->file == MAP_FAILED)
		return false;
	if (is_the_loaded_file(library))
		return true;
	gt_tfprobe_library_close(library);
	return false;
}

void gt_tfprobe_library_close(struct gt_tfprobe_library *library)
{
	munmap((void *)library->file, library->file_size);
}

static const ElfW(Shdr) * section_at(const struct gt_tfprobe_library *library, unsigned index)
{
	const ElfW(Ehdr) *header = (const void *)library->file;
	return index < header->e_shnum
		       ? bytes_at(library, header->e_shoff + index * sizeof(ElfW(Shdr)),
				  sizeof(ElfW(Shdr)))
		       : NULL;
}

static const void *contents_of(const struct gt_tfprobe_library *library, const ElfW(Shdr) * section)
{
	return section && section->sh_size ? bytes_at(library, section->sh_offset, section->sh_size)
					   : NULL;
}

struct gt_tfprobe_symbols gt_tfprobe_library_symbols(const struct gt_tfprobe_library *library,
						     uint32_t type)
{
	const ElfW(Shdr) * table;
	for (unsigned index = 0; (table = section_at(library, index)); index++) {
		if (table->sh_type != type)
			continue;
		const ElfW(Shdr) *strings = section_at(library, table->sh_link);
		const char *names = contents_of(library, strings);
		const ElfW(Sym) *entries = contents_of(library, table);
		if (entries && names && !names[strings->sh_size - 1])
			return (struct gt_tfprobe_symbols){ entries,
							    table->sh_size / sizeof *entries, names,
							    strings->sh_size };
	}
	return (struct gt_tfprobe_symbols){ 0 };
}

const ElfW(Rela) * gt_tfprobe_library_relocations(const struct gt_tfprobe_library *library,
						  unsigned *index, size_t *count)
{
	for (const ElfW(Shdr) * table; (table = section_at(library, (*index)++));)
		if (table->sh_type == SHT_RELA && table->sh_flags & SHF_ALLOC &&
		    contents_of(library, table)) {
			*count = table->sh_size / sizeof(ElfW(Rela));
			return contents_of(library, table);
		}
	return NULL;
}

bool gt_tfprobe_library_contains(const struct gt_tfprobe_library *library, uintptr_t address,
				 uint32_t flags)
{
	for (int i = 0; i < library->loaded.dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &library->loaded.dlpi_phdr[i];
		if (segment->p_type == PT_LOAD && (segment->p_flags & flags) == flags &&
		    address - library->loaded.dlpi_addr - segment->p_vaddr < segment->p_memsz)
			return true;
	}
	return false;
}

bool gt_tfprobe_library_protect(const struct gt_tfprobe_library *library, int protection)
{
	uintptr_t whole_pages = ~((uintptr_t)getpagesize() - 1);
	for (int i = 0; i < library->loaded.dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &library->loaded.dlpi_phdr[i];
		uintptr_t start = library->loaded.dlpi_addr + segment->p_vaddr;
		if (segment->p_type == PT_GNU_RELRO)
			return mprotect((void *)(start & whole_pages),
					((start + segment->p_memsz) & whole_pages) -
						(start & whole_pages),
					protection) == 0;
	}
	return true;
}
