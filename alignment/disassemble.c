#include "alignment/disassemble.h"

#include <capstone.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>

static char *by_capstone(const struct gt_instruction *instruction, cs_mode extension)
{
	bool is_thumb = instruction->isa == GT_ISA_THUMB;
	uint32_t code = instruction->opcode;
	if (is_thumb && instruction->length == 4)
		code = code << 16 | code >> 16;
	csh handle;
	if (cs_open(instruction->isa == GT_ISA_A64 ? CS_ARCH_ARM64 : CS_ARCH_ARM,
		    (is_thumb ? CS_MODE_THUMB : CS_MODE_ARM) | extension, &handle) != CS_ERR_OK)
		return NULL;
	if (instruction->isa != GT_ISA_A64)
		cs_option(handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_NOREGNAME);
	cs_insn *found;
	char *text = NULL;
	if (cs_disasm(handle, (const uint8_t *)&code, instruction->length, 0, 1, &found)) {
		text = g_strchomp(g_strjoin(" ", found->mnemonic, found->op_str, NULL));
		cs_free(found, 1);
	}
	cs_close(&handle);
	return text;
}

/* Capstone 4 does not know the atomics of ARMv8.1. */
static char *atomic_text(uint32_t code)
{
	static const char *const operations[] = { "ldadd",  "ldclr",  "ldeor",	"ldset", "ldsmax",
						  "ldsmin", "ldumax", "ldumin", "swp" };
	bool is_cas = gt_bits(code, 29, 24) == 0x08, is_pair = is_cas && !gt_bit(code, 23);
	uint32_t size = gt_bits(code, 31, 30) + 2 * is_pair;
	uint32_t from = gt_bits(code, 20, 16), to = gt_bits(code, 4, 0), base = gt_bits(code, 9, 5);
	char width = size == 3 ? 'x' : 'w';
	g_autofree char *operands =
		is_pair ? g_strdup_printf("%c%u, %c%u, %c%u, %c%u", width, from, width, from + 1,
					  width, to, width, to + 1)
			: g_strdup_printf("%c%u, %c%u", width, from, width, to);
	g_autofree char *pointer =
		base == GT_A64_SP ? g_strdup("sp") : g_strdup_printf("x%u", base);
	return g_strdup_printf("%s%s%s%s%s %s, [%s]",
			       is_cas ? "cas" : operations[MIN(gt_bits(code, 15, 12), 8)],
			       is_pair ? "p" : "", gt_bit(code, is_cas ? 22 : 23) ? "a" : "",
			       gt_bit(code, is_cas ? 15 : 22) ? "l" : "",
			       (const char *[]){ "b", "h", "", "" }[size], operands, pointer);
}

/* Capstone lists every register, and gives the hint in hex. Compilers write `{d8-d9}, [r6:64]`. */
static char *as_compilers_write(const char *text, const struct gt_instruction *instruction)
{
	const struct gt_structures *structures = &instruction->structures;
	bool is_range = instruction->form == GT_FORM_VFP ||
			(structures->lane == GT_EACH_LANE &&
			 (structures->spacing == 1 || structures->repeats == 2));
	GString *result = g_string_new(text);
	const char *hint = strstr(text, ":0x"), *brace = strchr(text, '}');
	if (hint) {
		char *end;
		unsigned long bits = strtoul(hint + 1, &end, 16);
		g_string_truncate(result, (size_t)(hint - text));
		g_string_append_printf(result, ":%lu%s", bits, end);
	}
	const char *first = strchr(text, '{');
	const char *comma = first ? strchr(first, ',') : NULL;
	if (is_range && comma && brace > comma) {
		const char *last = g_strrstr_len(text, brace - text, " ");
		result->str[comma - text] = '-';
		g_string_erase(result, comma + 1 - text, last - comma);
	}
	return g_string_free(result, FALSE);
}

char *gt_instruction_text(const struct gt_instruction *instruction)
{
	if (instruction->isa == GT_ISA_A64 && instruction->form == GT_FORM_ATOMIC)
		return atomic_text(instruction->opcode);
	g_autofree char *text = by_capstone(instruction, 0);
	if (!text && instruction->isa != GT_ISA_A64)
		text = by_capstone(instruction, CS_MODE_V8);
	return text ? as_compilers_write(text, instruction)
		    : g_strdup_printf(".inst 0x%x", instruction->opcode);
}

char *gt_instruction_opcode(const struct gt_instruction *instruction)
{
	return g_strdup_printf("%0*x", 2 * (int)instruction->length, instruction->opcode);
}

const char *gt_instruction_set_name(const struct gt_instruction *instruction)
{
	if (instruction->isa == GT_ISA_THUMB)
		return instruction->length == 2 ? "Thumb" : "Thumb-2";
	return instruction->isa == GT_ISA_ARM ? "ARM" : "A64";
}
