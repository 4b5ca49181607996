#include "alignment/log/locate.h"

#include <inttypes.h>
#include <string.h>

#include "alignment/observe.h"
#include "common/base/text.h"
#include "common/elf/demangle.h"
#include "common/elf/machine.h"
#include "common/elf/symbols.h"

enum {
	PAGE = 4096,
	SKID = 4,
};

struct search {
	const struct gt_log_event *event;
	const struct gt_mapping *mapping;
	struct gt_site *site;
	struct gt_elf *file;
};

static bool next_code_segment(struct gt_elf *file, int *index, GElf_Phdr *ret)
{
	while (gelf_getphdr(file->elf, (*index)++, ret))
		if (ret->p_type == PT_LOAD && ret->p_flags & PF_X)
			return true;
	return false;
}

static bool read_code(void *file, uint64_t address, void *out, size_t size)
{
	size_t file_size = 0;
	const uint8_t *bytes = gt_elf_bytes(file, &file_size);
	GElf_Phdr segment;
	for (int i = 0; bytes && next_code_segment(file, &i, &segment);) {
		uint64_t offset = segment.p_offset + address - segment.p_vaddr;
		if (address - segment.p_vaddr < segment.p_filesz && offset < file_size &&
		    file_size - offset >= size) {
			memcpy(out, bytes + offset, size);
			return true;
		}
	}
	return false;
}

static struct gt_instruction instruction_at(struct gt_elf *file, enum gt_isa isa, uint64_t address)
{
	uint32_t opcode = 0;
	gt_instruction_fetch(&(struct gt_arm_memory){ read_code, NULL, file }, isa, address,
			     &opcode);
	return gt_instruction_decode(isa, opcode);
}

/* Whether the file has the logged instruction there, or any that can trap if none was logged. */
static bool holds(const struct search *search, uint64_t address, struct gt_instruction *ret)
{
	const struct gt_log_event *event = search->event;
	bool is_a64 = gt_elf_machine(search->file).processor == EM_AARCH64;
	const enum gt_isa tried[] = { GT_ISA_THUMB, GT_ISA_ARM, GT_ISA_A64 };
	for (size_t i = 0; i < G_N_ELEMENTS(tried); i++) {
		if (is_a64 != (tried[i] == GT_ISA_A64) ||
		    (event->knows_isa && event->isa != tried[i]) ||
		    (tried[i] != GT_ISA_THUMB && address % 4))
			continue;
		*ret = instruction_at(search->file, tried[i], address);
		bool can_trap =
			ret->form > GT_FORM_SINGLE || (is_a64 && ret->form != GT_FORM_UNKNOWN);
		if (event->opcode ? ret->opcode == event->opcode : can_trap)
			return true;
	}
	return false;
}

/* A library moves by whole pages, so the opcode and the PC's low bits may fit only one place. */
static unsigned search_pages(const struct search *search, uint64_t *ret)
{
	struct gt_instruction found;
	GElf_Phdr segment;
	size_t file_size = 0;
	gt_elf_bytes(search->file, &file_size);
	unsigned count = 0;
	for (int i = 0; search->event->opcode && next_code_segment(search->file, &i, &segment);)
		for (uint64_t at = (search->event->pc - segment.p_vaddr) % PAGE;
		     at < MIN(segment.p_filesz, file_size); at += PAGE)
			if (holds(search, segment.p_vaddr + at, &found)) {
				*ret = segment.p_vaddr + at;
				count++;
			}
	return count;
}

/* Translate the logged PC to an address in the file. Returns how many addresses fit. */
static unsigned find_address(const struct search *search, uint64_t *ret)
{
	const struct gt_log_event *event = search->event;
	struct gt_instruction found;
	GElf_Ehdr header;
	GElf_Phdr code;
	int index = 0;
	if (!gelf_getehdr(search->file->elf, &header) ||
	    !next_code_segment(search->file, &index, &code))
		return 0;
	if (event->pc && header.e_type == ET_EXEC) {
		*ret = event->pc;
	} else if (search->mapping) {
		*ret = event->pc - search->mapping->start + search->mapping->offset -
		       code.p_offset + code.p_vaddr;
	} else if (event->pc && event->module) {
		*ret = event->pc - event->module_start + code.p_vaddr / PAGE * PAGE;
	} else if (event->frames && event->frames->len) {
		// A backtrace has the PC as the signal gave it, which may be past the instruction.
		*ret = g_array_index(event->frames, struct gt_log_frame, 0).offset;
		if (!holds(search, *ret, &found) &&
		    gt_elf_machine(search->file).processor == EM_ARM)
			*ret -= SKID;
	} else {
		return search_pages(search, ret);
	}
	return holds(search, *ret, &found);
}

static void name_place(const struct search *search, struct gt_place *place)
{
	bool is_a64 = gt_elf_machine(search->file).processor == EM_AARCH64;
	struct gt_symbol_query query = { .address = place->offset | !is_a64 };
	gt_symbols_name(search->file, &query, 1);
	if (query.name)
		gt_text_replace(&place->function, gt_demangle_short(query.name));
	Dwarf *dwarf = dwarf_begin_elf(search->file->elf, DWARF_C_READ, NULL);
	gt_place_find_line(place, dwarf);
	dwarf_end(dwarf);
	holds(search, place->offset, &search->site->instruction);
	search->site->isa_is_guess = false;
}

/* Add the places that the maps or the log give as a module and an offset. */
static void place_by_name(const struct search *search)
{
	const struct gt_log_event *event = search->event;
	for (unsigned i = 0; event->frames && i < event->frames->len; i++) {
		const struct gt_log_frame *frame =
			&g_array_index(event->frames, struct gt_log_frame, i);
		*gt_site_add_place(search->site) =
			(struct gt_place){ .module = g_strdup(frame->module),
					   .offset = frame->offset,
					   .function = g_strdup(frame->function),
					   .file = g_strdup(frame->file),
					   .line = frame->line,
					   .is_in_function = frame->is_in_function };
	}
	if (search->site->stack->len || (!search->mapping && !(event->module && event->pc)))
		return;
	struct gt_place *place = gt_site_add_place(search->site);
	place->module = g_strdup(search->mapping ? search->mapping->name : event->module);
	place->offset =
		event->pc - (search->mapping ? search->mapping->start - search->mapping->offset
					     : event->module_start);
}

/* The files to search: each --binary with the module's name, else the root's file, else each
 * --binary. */
static GPtrArray *candidates(const struct gt_log_files *files, const char *module)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	for (char *const *path = files->binaries; module && path && *path; path++)
		if (g_str_equal(gt_text_basename(*path), gt_text_basename(module)))
			g_ptr_array_add(paths, g_strdup(*path));
	bool is_path = module && *module == '/';
	if (!paths->len && is_path && (files->root || !files->binaries)) {
		char *path =
			gt_rootfs_locate(files->root ? files->root : gt_rootfs_local(), module);
		if (path)
			g_ptr_array_add(paths, path);
	}
	if (!paths->len)
		for (char *const *path = files->binaries; path && *path; path++)
			g_ptr_array_add(paths, g_strdup(*path));
	return paths;
}

void gt_locator_find_site(const struct gt_locator *locator, const struct gt_log_event *event,
			  struct gt_site *site)
{
	struct search search = { .event = event, .site = site };
	search.mapping = locator->maps ? gt_target_mapping(locator->maps, event->pc) : NULL;
	if (search.mapping && *search.mapping->name != '/')
		search.mapping = NULL;
	place_by_name(&search);
	// None of these is at a place that a program or library could tell more about.
	if (event->is_in_kernel || event->is_wild_jump || event->assembly)
		return;
	struct gt_place *place = gt_site_place(site);
	g_autoptr(GPtrArray) paths = candidates(locator->files, place ? place->module : NULL);

	unsigned count = 0;
	uint64_t address = 0;
	const char *holder = NULL;
	gt_each(char, path, paths) {
		search.file = gt_elf_open(path, NULL);
		unsigned here = search.file ? find_address(&search, &address) : 0;
		gt_elf_free(search.file);
		count += here;
		holder = here ? path : holder;
	}
	search.file = count == 1 ? gt_elf_open(holder, NULL) : NULL;
	if (search.file) {
		place = place ? place : gt_site_add_place(site);
		place->module = place->module ? place->module : g_strdup(holder);
		find_address(&search, &place->offset);
		name_place(&search, place);
		gt_elf_free(search.file);
	} else if (paths->len || locator->maps) {
		g_autofree char *what = g_strdup_printf("the function at 0x%" PRIx64, event->pc);
		gt_gap_add(locator->gaps, what,
			   count ? "the instruction is in more than one place"
				 : "no file at hand has that instruction there",
			   "give --maps from the same run, and the very same build with --binary");
	}
}
