#include "alignment/log/assembly.h"

#include <stdlib.h>

#include "common/base/text.h"

enum {
	BY_REGISTER = 0, /**< The size is that of the data register, or as a suffix says. */
	BY_HINT = -1,
};

/* The first row that matches counts. */
static const struct mnemonic {
	const char *pattern;
	enum gt_form form;
	int required;
} a32[] = {
	{ "^(v(ld|st)[1-4])", GT_FORM_NEON, BY_HINT },
	{ "^(v(ld|st)[rm]|vpush|vpop|f(ld|st))", GT_FORM_VFP, 4 },
	{ "^((ldr|str|lda|stl)exd)", GT_FORM_EXCLUSIVE, 8 },
	{ "^((ldr|str|lda|stl)exh)", GT_FORM_EXCLUSIVE, 2 },
	{ "^((ldr|str|lda|stl)ex)(?!b)", GT_FORM_EXCLUSIVE, 4 },
	{ "^(ldah|stlh)", GT_FORM_ORDERED, 2 },
	{ "^(lda|stl)(?!b|ex)", GT_FORM_ORDERED, 4 },
	{ "^(ldrd|strd)", GT_FORM_PAIR, 4 },
	{ "^(ldm|stm|push|pop)", GT_FORM_MULTIPLE, 4 },
	{ "^(ldrs?h|strh)", GT_FORM_SINGLE, 2 },
	{ "^(ldr|str)(?!s?b|ex)", GT_FORM_SINGLE, 4 },
	{ NULL },
}, a64[] = {
	{ "^(lda?x[rp]|stl?x[rp])", GT_FORM_EXCLUSIVE, BY_REGISTER },
	{ "^(ldar|stlr|ldapr|ldapur|stlur)", GT_FORM_ORDERED, BY_REGISTER },
	{ "^(cas|swp|(ld|st)(add|clr|eor|set|[su]m(ax|in)))", GT_FORM_ATOMIC, BY_REGISTER },
	{ "^((ld|st)(u?r|n?p|[1-4]))", GT_FORM_SINGLE, BY_REGISTER },
	{ NULL },
};

int gt_assembly_register(const char *name, bool is_64_bit)
{
	static const char *const aliases[] = { "sb", "sl", "fp", "ip", "sp", "lr", "pc" };
	for (int i = 0; !is_64_bit && i < (int)G_N_ELEMENTS(aliases); i++)
		if (g_strcmp0(name, aliases[i]) == 0)
			return 9 + i;
	if (g_strcmp0(name, "sp") == 0)
		return GT_A64_SP;
	g_autofree char *digits =
		gt_text_capture(name, is_64_bit ? "^x([12]?\\d|30)$" : "^r(\\d|1[0-5])$");
	return digits ? (int)strtol(digits, NULL, 10) : GT_NO_REGISTER;
}

/* The data register is the last one before the address. */
static unsigned size_of_a64(const char *name, const char *text, enum gt_form form)
{
	g_autofree char *kind = gt_text_capture(text, "\\b([bhsdqwx])(?:\\d+|zr), *\\[");
	if (GT_MATCHES(name, "*b"))
		return 1;
	if (GT_MATCHES(name, "*h") || GT_MATCHES(kind, "h"))
		return 2;
	unsigned size = GT_MATCHES(name, "*sw") || GT_MATCHES(kind, "[sw]") ? 4
			: GT_MATCHES(kind, "[dx]")			    ? 8
									    : 16;
	return form != GT_FORM_SINGLE && GT_MATCHES(name, "*xp", "casp*") ? 2 * size : size;
}

static void read_address(const char *text, bool is_64_bit, struct gt_instruction *instruction)
{
	g_autofree char *inside = gt_text_capture(text, "\\[([a-z][^\\]]*)\\]");
	g_autofree char *base = inside ? gt_text_capture(inside, "^(\\w+)")
				       : gt_text_capture(text, "^\\S+\\s+(\\w+)!?,");
	g_autofree char *offset = gt_text_capture(inside, ", *#(-?\\w+)$");
	g_autofree char *index = gt_text_capture(inside, ", *(-?[a-z])");
	// With an index register, the address is left unknown.
	instruction->base =
		index ? GT_NO_REGISTER
		      : gt_assembly_register(GT_MATCHES(text, "*push*", "*pop*") ? "sp" : base,
					     is_64_bit);
	instruction->offset = offset ? (int32_t)strtol(offset, NULL, 0) : 0;
}

struct gt_instruction gt_assembly_read(const char *text, bool is_64_bit)
{
	struct gt_instruction instruction = { .isa = is_64_bit ? GT_ISA_A64 : GT_ISA_ARM,
					      .base = GT_NO_REGISTER,
					      .index = GT_NO_REGISTER };
	const struct mnemonic *row = is_64_bit ? a64 : a32;
	while (row->pattern && !g_regex_match_simple(row->pattern, text, G_REGEX_RAW, 0))
		row++;
	if (!row->pattern)
		return instruction;
	g_autofree char *name = gt_text_capture(text, "^(\\w+)"),
			*hint = gt_text_capture(text, "\\[\\w+,? *[:@](\\d{2,3})\\]");
	instruction.form = row->form;
	instruction.writes =
		GT_MATCHES(name, "st*", "[vf]st*", "*push*") || row->form == GT_FORM_ATOMIC;
	instruction.required = row->required == BY_HINT
				       ? (hint ? MAX((unsigned)strtoul(hint, NULL, 10) / 8, 1) : 1)
			       : row->required == BY_REGISTER ? size_of_a64(name, text, row->form)
							      : (unsigned)row->required;
	read_address(text, is_64_bit, &instruction);
	return instruction;
}
