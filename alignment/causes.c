#include "alignment/causes.h"

#include <inttypes.h>

#include "alignment/disassemble.h"
#include "alignment/instruction/fault.h"
#include "common/base/text.h"

struct cause {
	const char *id; /**< Scripts match on this: never rename it. */
	bool (*fits)(const struct gt_site *site);
	const char *likely, *remedy;
};

static bool is_word_aligned(const struct gt_site *site)
{
	return site->address % 4 == 0;
}

static bool is_wild_jump(const struct gt_site *site)
{
	return site->is_wild_jump;
}

/* These routines use only plain accesses, which an arm64 processor allows in ordinary memory. */
static bool is_in_memory_routine(const struct gt_site *site)
{
	const struct gt_place *place = gt_site_place(site);
	return place && GT_MATCHES(place->function, "*memset*", "*memcpy*", "*memmove*",
				   "__arch_copy_*", "__arch_clear_user");
}

static bool is_in_device(const struct gt_site *site)
{
	const struct gt_instruction *instruction = &site->instruction;
	if (site->region == GT_REGION_FILE && GT_MATCHES(site->region_name, "/dev/*", "/sys/*") &&
	    !GT_MATCHES(site->region_name, "/dev/shm/*", "/dev/zero*", "/dev/ashmem*",
			"/dev/hugepages/*"))
		return true;
	if (instruction->isa == GT_ISA_A64)
		return instruction->form == GT_FORM_SINGLE ||
		       (instruction->form == GT_FORM_UNKNOWN && is_in_memory_routine(site));
	// Thumb-2 shows that the processor is newer than ARMv5, where plain accesses trap anywhere.
	return instruction->form == GT_FORM_SINGLE && instruction->isa == GT_ISA_THUMB &&
	       instruction->length == 4 && !site->isa_is_guess;
}

static bool is_in_kernel(const struct gt_site *site)
{
	return site->is_in_kernel;
}

static bool stack_pointer_is_off(const struct gt_site *site)
{
	// The 32-bit ABI promises 8 bytes only at calls, and a leaf may have pushed a word since.
	return site->instruction.form == GT_FORM_STACK ||
	       (site->region == GT_REGION_STACK && site->sp % 4);
}

static bool is_atomic(const struct gt_site *site)
{
	enum gt_form form = site->instruction.form;
	return form == GT_FORM_EXCLUSIVE || form == GT_FORM_ORDERED || form == GT_FORM_ATOMIC;
}

static bool symbol_is_off(const struct gt_site *site)
{
	return site->region == GT_REGION_SYMBOL && site->instruction.required &&
	       site->region_offset % site->instruction.required == 0;
}

static bool is_in_file(const struct gt_site *site)
{
	return site->region == GT_REGION_FILE;
}

static bool allocation_is_off(const struct gt_site *site)
{
	return site->region == GT_REGION_HEAP && is_word_aligned(site);
}

static bool local_is_off(const struct gt_site *site)
{
	return site->region == GT_REGION_STACK && is_word_aligned(site);
}

static bool is_packed(const struct gt_site *site)
{
	return !is_word_aligned(site) || site->region == GT_REGION_SYMBOL;
}

/* The first cause that fits a site is reported. The last one fits every site. */
static const struct cause causes[] = {
	{ "corrupt-code-pointer", is_wild_jump,
	  "a function pointer, a vtable or a return address was overwritten, or belongs to an "
	  "object that was freed",
	  "Look at the call in the caller's frame, and build with -fsanitize=address to find what "
	  "overwrote it. The "
	  "alignment of data is not the cause." },
	{ "device-memory", is_in_device,
	  "the address is in device memory, such as registers, a PCI window or a frame buffer, "
	  "where every access must be aligned",
	  "Use aligned volatile accesses of the device's own width there, and never memcpy or "
	  "memset. In a driver, "
	  "use memcpy_toio and memset_io, or map it with ioremap_wc." },
	{ "kernel-unaligned-access", is_in_kernel,
	  "the kernel or one of its modules has a bug, which the program only set off",
	  "Update that module or the kernel, or report it with the whole oops. In its source, use "
	  "get_unaligned and "
	  "put_unaligned, and keep locks and atomics out of packed structures." },
	{ "stack-pointer-misaligned", stack_pointer_is_off,
	  "the stack pointer itself is off, after assembly code or on a stack that the program "
	  "set up for a thread or coroutine",
	  "Start every stack at a multiple of 16, and move sp only by multiples of 16 (8 on 32-bit "
	  "ARM)." },
	{ "atomic-misaligned", is_atomic,
	  "an atomic variable or a lock lies in a packed structure or a byte buffer",
	  "Move it out of there, or declare it with alignas of its own size. No compiler flag "
	  "helps." },
	{ "array-underaligned", symbol_is_off,
	  "an array of bytes, such as a model that was embedded with xxd -i, was declared without "
	  "alignas and is used as a wider type",
	  "Declare the array with alignas(16)." },
	{ "mapped-data-misaligned", is_in_file,
	  "data is used in place, at an offset in its file that does not suit its type",
	  "Pad the file so that the data starts at a multiple of 16, or copy it out with memcpy." },
	{ "allocator-underaligned", allocation_is_off,
	  "an allocator gave less alignment than the type claims: malloc promises 8 bytes on "
	  "32-bit ARM, and an arena or a header before the data may keep only 4",
	  "Allocate with aligned_alloc or posix_memalign, and round an arena's offsets up to the "
	  "type's alignment." },
	{ "stack-underaligned", local_is_off,
	  "an object on the stack has less alignment than its type claims: it lives in a char "
	  "array, or a caller left the stack aligned to only 4 bytes",
	  "Give its storage alignas of the type that is put there, and check assembly or generated "
	  "code among the callers for an odd number of pushes." },
	{ "packed-cast", is_packed,
	  "a pointer into packed bytes was cast to a wider type, which the compiler then takes to "
	  "be aligned",
	  "Use memcpy in place of the cast, or go through a type with __attribute__((packed))." },
	{ "unaligned-access", NULL, "a pointer has less alignment than its type claims",
	  "Find where the pointer comes from: run the program under aligntrap, or build it with "
	  "-fsanitize=alignment on any machine." },
};

static const struct {
	const char *name, *flags;
} forms[] = {
	[GT_FORM_SINGLE] = { "plain loads and stores", "-mno-unaligned-access" },
	[GT_FORM_PAIR] = { "LDRD and STRD", NULL },
	[GT_FORM_MULTIPLE] = { "LDM and STM", NULL },
	[GT_FORM_VFP] = { "VFP", "-mfloat-abi=soft, on a soft-float system" },
	[GT_FORM_NEON] = { "NEON", "-fno-tree-vectorize or -mfpu=vfpv3-d16 (for Eigen also "
				   "-DEIGEN_DONT_VECTORIZE)" },
	[GT_FORM_EXCLUSIVE] = { "exclusive accesses", NULL },
	[GT_FORM_ORDERED] = { "acquire and release accesses", NULL },
	[GT_FORM_ATOMIC] = { "atomic operations", NULL },
	[GT_FORM_STACK] = { "a misaligned stack pointer", NULL },
};

enum gt_severity gt_site_severity(const struct gt_site *site)
{
	return site->outcome == GT_OUTCOME_LOGGED &&
			       gt_instruction_is_fixable_by_kernel(&site->instruction)
		       ? GT_SEVERITY_WARNING
		       : GT_SEVERITY_ERROR;
}

char *gt_place_text(const struct gt_place *place)
{
	if (place->is_in_function)
		return g_strdup_printf("%s+0x%" PRIx64 " (%s)", place->function, place->offset,
				       place->module);
	g_autofree char *where =
		place->file ? g_strdup_printf("%s:%d", gt_text_basename(place->file), place->line)
			    : g_strdup_printf("%s%s0x%" PRIx64,
					      place->module ? gt_text_basename(place->module) : "",
					      place->module ? "+" : "", place->offset);
	return place->function ? g_strdup_printf("%s (%s)", place->function, where)
			       : g_steal_pointer(&where);
}

static void append_address(GString *text, const struct gt_site *site)
{
	unsigned required = site->instruction.required, modulus = required > 1 ? required : 16;
	g_string_append_printf(text, ", %s 0x%" PRIx64 ", which is %" PRIu64 " mod %u",
			       !site->knows_direction	  ? "at"
			       : site->instruction.writes ? "to"
							  : "from",
			       site->address, site->address % modulus, modulus);
	const char *doubt = site->region_is_guess ? "probably " : "";
	if (site->region == GT_REGION_STACK || site->region == GT_REGION_HEAP)
		g_string_append_printf(text, ", %son the %s", doubt,
				       site->region == GT_REGION_STACK ? "stack" : "heap");
	else if (site->region_name)
		g_string_append_printf(text, ", %" PRIu64 " byte%s into %s", site->region_offset,
				       site->region_offset == 1 ? "" : "s", site->region_name);
}

static char *summary_of(const struct gt_site *site)
{
	const struct gt_instruction *instruction = &site->instruction;
	if (site->is_wild_jump)
		return g_strdup_printf("The program jumped to 0x%" PRIx64
				       ", where no instruction can be.",
				       site->address ? site->address : site->pc);
	GString *text = g_string_new(NULL);
	if (site->assembly) {
		g_string_printf(text, "`%s`", site->assembly);
	} else if (instruction->opcode) {
		g_autofree char *assembly = gt_instruction_text(instruction);
		g_string_printf(text, "%s%s `%s`", gt_instruction_set_name(instruction),
				site->isa_is_guess ? " (or ARM)" : "", assembly);
	} else {
		g_string_assign(text, "An instruction");
	}
	if (gt_site_place(site)) {
		g_autofree char *place = gt_place_text(gt_site_place(site));
		g_string_append_printf(text, " in %s", place);
	} else if (site->pc) {
		g_string_append_printf(text, " at 0x%" PRIx64, site->pc);
	}
	const char *kind = instruction->writes ? "write" : "read";
	if (instruction->required > 1)
		g_string_append_printf(text, ": a %s that needs %u bytes' alignment", kind,
				       instruction->required);
	else
		g_string_append_printf(text, ": an unaligned %s",
				       site->knows_direction ? kind : "access");
	if (site->address)
		append_address(text, site);
	return g_string_free(g_string_append_c(text, '.'), FALSE);
}

static void add_kernel_evidence(struct gt_finding *finding, const struct gt_site *site)
{
	const struct gt_instruction *instruction = &site->instruction;
	const char *name = forms[instruction->form].name;
	if (instruction->form == GT_FORM_SINGLE)
		gt_finding_add_evidence(finding, "A plain load or store traps only on ARMv5 and in "
						 "device memory, such as a mapped frame buffer.");
	if (gt_instruction_is_fixable_by_kernel(instruction))
		gt_finding_add_evidence(
			finding,
			"The kernel can fix %s, slowly, when /proc/cpu/alignment is "
			"2 or 3. With 4 or 5 it sends SIGBUS.",
			name);
	else if (name && site->kernel_mode != GT_ABSENT)
		gt_finding_add_evidence(finding,
					"The kernel never fixes %s, which is why mode %d of "
					"/proc/cpu/alignment did not help.",
					name, site->kernel_mode);
	else if (name)
		gt_finding_add_evidence(finding, "The kernel never fixes %s: it sends SIGBUS.",
					name);
}

static void add_outcome_evidence(struct gt_finding *finding, const struct gt_site *site)
{
	static const char *const outcomes[] = {
		[GT_OUTCOME_LOGGED] = "",
		[GT_OUTCOME_EMULATED] = "; aligntrap carried out the access",
		[GT_OUTCOME_REWRITTEN] =
			"; then aligntrap made it stop trapping, and stopped counting",
		[GT_OUTCOME_HANDLED] =
			"; the program's own SIGBUS handler got it (see --override-handler)",
		[GT_OUTCOME_SIGNALLED] = "; the process got SIGBUS",
	};
	g_autoptr(GString) who = g_string_new(NULL);
	if (site->process)
		g_string_printf(who, ", %sin %s", site->hits > 1 ? "first " : "", site->process);
	if (site->process && site->pid != GT_ABSENT)
		g_string_append_printf(who, " (%" PRId64 ")", site->pid);
	gt_finding_add_evidence(finding, "It trapped %" PRId64 " time%s%s%s.", site->hits,
				site->hits == 1 ? "" : "s", who->str,
				site->is_in_kernel ? "; that was inside the kernel, which oopsed"
						   : outcomes[site->outcome]);
}

struct gt_finding *gt_site_finding(const struct gt_site *site)
{
	const struct cause *cause = causes;
	while (cause->fits && !cause->fits(site))
		cause++;
	struct gt_finding *finding =
		gt_finding_new(cause->id, gt_site_severity(site), cause->remedy);
	const char *flags = forms[site->instruction.form].flags;
	if (flags && site->instruction.isa != GT_ISA_A64 && !site->is_in_kernel)
		gt_text_replace(
			&finding->advice,
			g_strdup_printf("%s Until then, the compiler avoids the instruction "
					"with %s.",
					cause->remedy, flags));
	finding->summary = summary_of(site);
	add_outcome_evidence(finding, site);
	if (!site->is_in_kernel)
		add_kernel_evidence(finding, site);
	gt_finding_add_evidence(finding, "Likely cause: %s.", cause->likely);
	return finding;
}
