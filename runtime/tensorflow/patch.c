#include "runtime/tensorflow/patch.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "runtime/slots.h"
#include "runtime/tensorflow/bindings.h"
#include "runtime/tensorflow/forward.h"

#define NAMESPACE "10tensorflow"

#ifdef __aarch64__
#define JUMP_SLOT R_AARCH64_JUMP_SLOT
#else
#define JUMP_SLOT R_X86_64_JUMP_SLOT
#endif

static const struct gt_tfprobe_hook *hook_for(const char *symbol)
{
	if (strncmp(symbol, "_ZN", strlen("_ZN")) != 0)
		return NULL;
	symbol += strlen("_ZN");
	symbol += *symbol == 'K'; // a const method
	if (strncmp(symbol, NAMESPACE, strlen(NAMESPACE)) != 0)
		return NULL;
	symbol += strlen(NAMESPACE);
	// There are a million symbols, so most must be turned away in a few instructions.
	for (const struct gt_tfprobe_hook *hook = gt_tfprobe_hooks; hook->pattern; hook++)
		if (symbol[0] == hook->pattern[0] && symbol[1] == hook->pattern[1] &&
		    symbol[2] == hook->pattern[2] && symbol[3] == hook->pattern[3] &&
		    fnmatch(hook->pattern, symbol, 0) == 0)
			return strchr(symbol, '.') ? NULL : hook; // Skip parts such as NAME.cold.
	return NULL;
}

/* The binding of @p symbol, or else the first unused one, or else NULL. */
static struct gt_tfprobe_binding *binding_for(const char *symbol)
{
	uint32_t hash = gt_fnv_add_text(0, symbol);
	for (struct gt_tfprobe_binding *binding = gt_tfprobe_bindings;
	     binding < gt_tfprobe_bindings + GT_MOST_BINDINGS; binding++)
		if (!binding->hook || binding->name_hash == hash)
			return binding;
	return NULL;
}

static bool is_function(const ElfW(Sym) * symbol)
{
	return symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC;
}

static struct gt_tfprobe_binding *add_binding(const struct gt_tfprobe_hook *hook,
					      const char *symbol, uintptr_t address)
{
	struct gt_tfprobe_binding *binding = binding_for(symbol);
	gt_tfprobe_function real = (gt_tfprobe_function)address;
	if (binding && binding->hook) {
		binding->is_ambiguous |= binding->real != real;
		return binding;
	}
	if (!binding || (hook->real && *hook->real))
		return NULL;
	gt_tfprobe_function wrapper =
		hook->real ? hook->wrapper
			   : gt_tfprobe_forwarder((unsigned)(binding - gt_tfprobe_bindings));

	*binding =
		(struct gt_tfprobe_binding){ hook, gt_fnv_add_text(0, symbol), real, wrapper,
					     .takes_absl_status = strstr(symbol, "4absl") != NULL };
	if (hook->real)
		*hook->real = real;
	return binding;
}

void gt_tfprobe_patch_bind(const struct gt_tfprobe_library *library)
{
	struct gt_tfprobe_symbols symbols = gt_tfprobe_library_symbols(library, SHT_DYNSYM);
	for (size_t i = 0; i < symbols.count; i++) {
		const char *name = gt_tfprobe_symbol_name(&symbols, i);
		const struct gt_tfprobe_hook *hook =
			is_function(&symbols.entries[i]) ? hook_for(name) : NULL;
		if (hook)
			add_binding(hook, name,
				    library->loaded.dlpi_addr + symbols.entries[i].st_value);
	}
}

static void redirect(const struct gt_tfprobe_library *library, struct gt_tfprobe_binding *binding,
		     gt_tfprobe_function *slot)
{
	__atomic_store_n(slot, binding->wrapper, __ATOMIC_RELEASE);
	binding->is_patched = true;
	binding->is_patched_in_own_library |=
		gt_tfprobe_library_contains(library, (uintptr_t)binding->real, PF_X);
}

/* With lazy binding, a slot leads into its own library's PLT until the first call. */
static bool will_resolve_to(const struct gt_tfprobe_library *library, const ElfW(Rela) * relocation,
			    const struct gt_tfprobe_binding *binding, gt_tfprobe_function now)
{
	bool is_lazy = ELF64_R_TYPE(relocation->r_info) == JUMP_SLOT &&
		       gt_tfprobe_library_contains(library, (uintptr_t)now, PF_X);
	return now == binding->real || (is_lazy && !binding->is_ambiguous);
}

/* Slots are matched by symbol and not by address, because the linker merges identical functions. */
static void patch_relocations(const struct gt_tfprobe_library *library,
			      const struct gt_tfprobe_symbols *symbols,
			      const uint8_t *binding_numbers)
{
	size_t count;
	unsigned section = 0;
	for (const ElfW(Rela) * table;
	     (table = gt_tfprobe_library_relocations(library, &section, &count));)
		for (const ElfW(Rela) *relocation = table; relocation < table + count;
		     relocation++) {
			size_t symbol = ELF64_R_SYM(relocation->r_info);
			if (symbol >= symbols->count || !binding_numbers[symbol])
				continue;
			struct gt_tfprobe_binding *binding =
				&gt_tfprobe_bindings[binding_numbers[symbol] - 1];
			gt_tfprobe_function *slot =
				(void *)(library->loaded.dlpi_addr + relocation->r_offset);
			if (gt_tfprobe_library_contains(library, (uintptr_t)slot, PF_W) &&
			    will_resolve_to(library, relocation, binding, *slot))
				redirect(library, binding, slot);
		}
}

static void patch_exported(const struct gt_tfprobe_library *library,
			   const struct gt_tfprobe_symbols *symbols)
{
	uint8_t *binding_numbers = calloc(symbols->count + 1, 1);
	if (!binding_numbers)
		return;
	for (size_t i = 0; i < symbols->count; i++) {
		const char *name = gt_tfprobe_symbol_name(symbols, i);
		const struct gt_tfprobe_binding *binding =
			hook_for(name) ? binding_for(name) : NULL;
		if (binding && binding->hook)
			binding_numbers[i] = (uint8_t)(binding - gt_tfprobe_bindings + 1);
	}
	patch_relocations(library, symbols, binding_numbers);
	free(binding_numbers);
}

static const ElfW(Sym) * find_definition(const struct gt_tfprobe_symbols *symbols, const char *name)
{
	unsigned type = strncmp(name, "_ZTV", strlen("_ZTV")) == 0 ? STT_OBJECT : STT_FUNC;
	for (size_t i = 0; i < symbols->count; i++)
		if (symbols->entries[i].st_shndx != SHN_UNDEF &&
		    ELF64_ST_TYPE(symbols->entries[i].st_info) == type &&
		    strcmp(gt_tfprobe_symbol_name(symbols, i), name) == 0)
			return &symbols->entries[i];
	return NULL;
}

static void patch_vtable(const struct gt_tfprobe_library *library, const ElfW(Sym) * vtable,
			 struct gt_tfprobe_binding *binding)
{
	gt_tfprobe_function *slots = (void *)(library->loaded.dlpi_addr + vtable->st_value);
	for (size_t i = 0; i < vtable->st_size / sizeof *slots; i++)
		if (gt_tfprobe_library_contains(library, (uintptr_t)&slots[i], PF_W) &&
		    slots[i] == binding->real)
			redirect(library, binding, &slots[i]);
}

static bool is_bound(const struct gt_tfprobe_hook *hook)
{
	for (int i = 0; i < GT_MOST_BINDINGS; i++)
		if (gt_tfprobe_bindings[i].hook == hook)
			return true;
	return false;
}

/*
 * Whether the library has unexported methods to hook. Only then is its full symbol table read,
 * which can be over 100 MB.
 */
static bool has_local_hooks(const struct gt_tfprobe_symbols *exported)
{
	const char *sought = NULL;
	for (const struct gt_tfprobe_hook *hook = gt_tfprobe_hooks; hook->pattern; hook++) {
		if (!hook->library_marker || is_bound(hook) ||
		    (sought && strcmp(sought, hook->library_marker) == 0))
			continue;
		sought = hook->library_marker;
		if (find_definition(exported, sought))
			return true;
	}
	return false;
}

static void patch_local(const struct gt_tfprobe_library *library)
{
	struct gt_tfprobe_symbols symbols = gt_tfprobe_library_symbols(library, SHT_SYMTAB);
	for (size_t i = 0; i < symbols.count; i++) {
		const ElfW(Sym) *symbol = &symbols.entries[i];
		const char *name = gt_tfprobe_symbol_name(&symbols, i);
		bool is_local = is_function(symbol) && ELF64_ST_BIND(symbol->st_info) == STB_LOCAL;
		const struct gt_tfprobe_hook *hook = is_local ? hook_for(name) : NULL;
		const ElfW(Sym) *vtable =
			hook && hook->vtable ? find_definition(&symbols, hook->vtable) : NULL;
		struct gt_tfprobe_binding *binding =
			vtable ? add_binding(hook, name,
					     library->loaded.dlpi_addr + symbol->st_value)
			       : NULL;
		if (binding)
			patch_vtable(library, vtable, binding);
	}
}

void gt_tfprobe_patch_apply(const struct gt_tfprobe_library *library)
{
	struct gt_tfprobe_symbols exported = gt_tfprobe_library_symbols(library, SHT_DYNSYM);
	if (!gt_tfprobe_library_protect(library, PROT_READ | PROT_WRITE))
		return;
	patch_exported(library, &exported);
	if (has_local_hooks(&exported))
		patch_local(library);
	gt_tfprobe_library_protect(library, PROT_READ);
}
