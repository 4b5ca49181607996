#include "symbolcheck/board/arm64/scan.h"

#include "common/freestanding/glob.h"

enum {
	PREFIX_SHIFT = 21, /**< The bits above this rule out nearly every instruction. */
	BLOCK_WORDS = 1024,
	BYTES_PER_RELEASE = 16 << 20,
	GUARD_REACH = 6,
	FALLBACK_REACH = 12,
	CALL_REACH = 8,
	AT_HWCAP_TYPE = 16,
	AT_HWCAP2_TYPE = 26,
};

/* The ways in which code starts to ask about the processor. */
static const struct pattern {
	uint32_t mask, value;
} loads_hwcap = { 0x7fffffff, 0x52800000 | AT_HWCAP_TYPE << 5 },
  loads_hwcap2 = { 0x7fffffff, 0x52800000 | AT_HWCAP2_TYPE << 5 },
  reads_id_register = { 0xfffff800, 0xd5380000 };

static bool matches(uint32_t opcode, struct pattern pattern)
{
	return (opcode & pattern.mask) == pattern.value;
}

/* For each prefix, the rows of gt_a64_features that an instruction with it may match. */
static const uint64_t *rows_by_prefix(void)
{
	static uint64_t rows[1 << (32 - PREFIX_SHIFT)];
	static bool is_filled;
	for (uint32_t prefix = 0; !is_filled && prefix < G_N_ELEMENTS(rows); prefix++)
		for (const struct gt_feature *row = gt_a64_features; row->mask; row++)
			if (!(((prefix << PREFIX_SHIFT ^ row->value) & row->mask) >> PREFIX_SHIFT))
				rows[prefix] |= UINT64_C(1) << (row - gt_a64_features);
	is_filled = true;
	return rows;
}

static bool has_exclusive_load(const struct gt_a64_code *code, uint64_t address)
{
	for (int i = 0; i < FALLBACK_REACH; i++)
		if ((gt_a64_near(code, address, i) & 0x3fdf0000) == 0x085f0000)
			return true;
	return false;
}

/* Compilers guard each atomic by itself: a flag is tested, and the other way has the old loop. */
static bool has_fallback(const struct gt_a64_code *code, uint64_t address)
{
	for (int i = 1; i <= GUARD_REACH; i++) {
		uint64_t at = address - (uint64_t)i * GT_A64_BYTES, target;
		if (gt_a64_flow_at(code, at, &target) == GT_A64_MAY_JUMP &&
		    (has_exclusive_load(code, target) || has_exclusive_load(code, address)))
			return true;
	}
	return false;
}

static bool is_harmless(const struct gt_a64_code *code, uint64_t address, const char *feature)
{
	// Every unwinder has CNTD, for frames that only code with SVE can make.
	return (gt_a64_at(code, address) & 0xffffffe0) == 0x04e0e3e0 ||
	       (g_str_equal(feature, "atomics") && has_fallback(code, address));
}

/* Whether the result of the call at @p address is only tested for bit 8, which is LSE's. */
static bool tests_only_atomics(const struct gt_a64_code *code, uint64_t address)
{
	unsigned extractions = 0, of_atomics = 0;
	for (int i = 1; i <= CALL_REACH; i++) {
		uint32_t opcode = gt_a64_near(code, address, i);
		extractions += (opcode & 0x7f8003e0) == 0x53000000; // UBFX from register 0
		of_atomics += (opcode & 0x7fbfffe0) == 0x53082000;
		if (opcode == 0xd65f03c0) // RET
			return of_atomics == 1 && extractions == 1;
	}
	return false;
}

/* Every file that has libgcc's guarded atomics asks for AT_HWCAP, which says nothing of the rest.
 */
static bool asks_kernel(struct gt_a64_scan *scan, uint64_t address)
{
	for (int i = 1; i <= CALL_REACH; i++) {
		uint64_t at = address + (uint64_t)i * GT_A64_BYTES, target;
		enum gt_a64_flow flow = gt_a64_flow_at(&scan->code, at, &target);
		if (flow == GT_A64_CALLS || flow == GT_A64_JUMPS)
			return GT_MATCHES(gt_a64_callee(&scan->code, target).name, "*getauxval") &&
			       !tests_only_atomics(&scan->code, at);
	}
	return false;
}

static void examine(struct gt_a64_scan *scan, uint64_t address, uint32_t opcode, uint64_t rows)
{
	for (; rows; rows &= rows - 1) {
		int index = __builtin_ctzll(rows);
		const struct gt_feature *row = &gt_a64_features[index];
		if ((opcode & row->mask) != row->value)
			continue;
		if (scan->lacking >> index & 1 && !is_harmless(&scan->code, address, row->name))
			g_array_append_val(scan->sites, address);
		return;
	}
	if (!scan->reads_features)
		scan->reads_features =
			matches(opcode, reads_id_register)
				? gt_a64_is_instruction(&scan->code, address)
				: (matches(opcode, loads_hwcap) || matches(opcode, loads_hwcap2)) &&
					  asks_kernel(scan, address);
}

/* A large library has a hundred million instructions, so the first loop is free of branches. */
static void scan_block(struct gt_a64_scan *scan, uint64_t start, const uint8_t *is_wanted)
{
	const uint8_t *bytes = scan->code.bytes + (start - scan->code.start);
	unsigned count = (unsigned)MIN((scan->code.end - start) / GT_A64_BYTES, BLOCK_WORDS),
		 kept = 0;
	uint16_t places[BLOCK_WORDS];
#pragma GCC unroll 8
	for (unsigned i = 0; i < count; i++) {
		uint16_t half;
		memcpy(&half, bytes + (size_t)i * GT_A64_BYTES + sizeof half, sizeof half);
		places[kept] = (uint16_t)i;
		kept += is_wanted[GUINT16_FROM_LE(half) >> (PREFIX_SHIFT - 16)];
	}
	const uint64_t *rows = rows_by_prefix();
	for (unsigned i = 0; i < kept; i++) {
		uint64_t address = start + (uint64_t)places[i] * GT_A64_BYTES;
		uint32_t opcode = gt_a64_at(&scan->code, address);
		examine(scan, address, opcode, rows[opcode >> PREFIX_SHIFT]);
	}
}

static void choose_prefixes(const struct gt_a64_scan *scan, uint8_t *is_wanted)
{
	const uint64_t *rows = rows_by_prefix();
	for (uint32_t prefix = 0; prefix < 1 << (32 - PREFIX_SHIFT); prefix++)
		is_wanted[prefix] = (rows[prefix] & scan->lacking) != 0;
	if (!scan->reads_features)
		is_wanted[loads_hwcap.value >> PREFIX_SHIFT] =
			is_wanted[(loads_hwcap.value | ~loads_hwcap.mask) >> PREFIX_SHIFT] =
				is_wanted[reads_id_register.value >> PREFIX_SHIFT] = true;
}

bool gt_a64_scan_run(struct gt_a64_scan *scan, struct gt_dso *object, const struct gt_board *board)
{
	if (!gt_a64_code_open(object, &scan->code))
		return false;
	scan->sites = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	scan->lacking = board->lacking_a64;
	uint8_t is_wanted[1 << (32 - PREFIX_SHIFT)];
	choose_prefixes(scan, is_wanted);
	for (uint64_t done = 0; done < scan->code.end - scan->code.start;) {
		scan_block(scan, scan->code.start + done, is_wanted);
		done += (uint64_t)BLOCK_WORDS * GT_A64_BYTES;
		if (done % BYTES_PER_RELEASE == 0) {
			gt_dso_release_pages(object);
			choose_prefixes(scan, is_wanted);
		}
	}
	return true;
}

void gt_a64_scan_clear(struct gt_a64_scan *scan)
{
	g_clear_pointer(&scan->sites, g_array_unref);
}

uint64_t gt_a64_scan_next(const struct gt_a64_scan *scan, uint64_t address)
{
	unsigned low = 0;
	for (unsigned high = scan->sites->len; low < high;) {
		unsigned middle = low + (high - low) / 2;
		if (g_array_index(scan->sites, uint64_t, middle) < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low < scan->sites->len ? g_array_index(scan->sites, uint64_t, low) : UINT64_MAX;
}
