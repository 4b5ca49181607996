#include "common/process/names.h"

#include "common/elf/demangle.h"
#include "common/elf/symbols.h"

static int compare_pcs(const void *a, const void *b)
{
	uint64_t left = (*(struct gt_sample_frame *const *)a)->pc;
	uint64_t right = (*(struct gt_sample_frame *const *)b)->pc;
	return (left > right) - (left < right);
}

static void name_frames(struct gt_target *target, struct gt_image *image,
			struct gt_sample_frame **frames, size_t count, GStringChunk *storage)
{
	g_autofree struct gt_symbol_query *queries = g_new0(struct gt_symbol_query, count);
	size_t distinct = 0;
	for (size_t i = 0; i < count; i++)
		if (i == 0 || frames[i]->pc != frames[i - 1]->pc)
			queries[distinct++].address = gt_names_code_address(
				target->processor, frames[i]->pc - image->bias);
	gt_symbols_name(gt_image_symbols(target, image), queries, distinct);

	const struct gt_symbol_query *query = queries;
	for (size_t i = 0; i < count; query++) {
		g_autofree char *name = query->name ? gt_demangle_short(query->name) : NULL;
		const char *kept = name ? g_string_chunk_insert_const(storage, name) : NULL;
		for (uint64_t pc = frames[i]->pc; i < count && frames[i]->pc == pc; i++)
			frames[i]->function = kept;
	}
}

void gt_names_resolve(struct gt_target *target, GPtrArray *samples, GStringChunk *storage)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	gt_each(struct gt_sample, sample, samples)
		for (int i = 0; i < (int)sample->frames->len; i++)
			g_ptr_array_add(all, gt_sample_frame(sample, i));
	g_ptr_array_sort(all, compare_pcs);

	struct gt_sample_frame **frames = (struct gt_sample_frame **)all->pdata;
	for (size_t first = 0, end; first < all->len; first = end) {
		struct gt_image *image = gt_target_image(target, frames[first]->pc);
		for (end = first + 1; image && end < all->len && frames[end]->pc < image->end;)
			end++;
		if (image && gt_image_elf(target, image))
			name_frames(target, image, frames + first, end - first, storage);
	}
}

static struct gt_image *opened_image_at(struct gt_target *target, uint64_t address)
{
	// Zero-initialised data continues in an anonymous mapping right after the file's own.
	const struct gt_mapping *mapping = gt_target_mapping(target, address);
	if (!mapping)
		return NULL;
	struct gt_image *image =
		mapping->image ? mapping->image : gt_target_image(target, mapping->start - 1);
	return gt_image_elf(target, image) ? image : NULL;
}

char *gt_names_global(struct gt_target *target, uint64_t address)
{
	struct gt_image *image = opened_image_at(target, address);
	if (!image)
		return NULL;
	struct gt_symbol_query query = { .address = address - image->bias };
	gt_symbols_name(gt_image_symbols(target, image), &query, 1);
	return query.name ? gt_demangle_short(query.name) : NULL;
}

bool gt_names_extent(struct gt_target *target, uint64_t address, struct gt_extent *ret)
{
	struct gt_image *image = opened_image_at(target, address);
	if (!image)
		return false;
	GElf_Shdr header;
	struct gt_elf *file = gt_image_symbols(target, image);
	Elf_Scn *table = gt_elf_section(file, ".symtab", &header);
	Elf_Data *symbols =
		elf_getdata(table ? table : gt_elf_section(file, ".dynsym", &header), NULL);
	GElf_Sym symbol;
	for (int index = 0; gelf_getsym(symbols, index, &symbol); index++) {
		int type = GELF_ST_TYPE(symbol.st_info);
		uint64_t mask = type == STT_FUNC ? target->processor->code_mask : UINT64_MAX;
		*ret = (struct gt_extent){ image->bias + (symbol.st_value & mask), symbol.st_size };
		if ((type == STT_FUNC || type == STT_OBJECT) && symbol.st_shndx != SHN_UNDEF &&
		    address - ret->start < ret->size)
			return true;
	}
	return false;
}
