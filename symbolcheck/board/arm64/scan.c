#include "symbolcheck/board/arm64/scan.h"

#include "common/freestanding/glob.h"

enum {
	PREFIX_SHIFT = 21, /**< The bits above this rule out nearly every instruction. */
	PREFIXES = 1 << (32 - PREFIX_SHIFT),
	BLOCK_WORDS = 64,
	PREFETCH_BYTES = 2048,
	LINE_WORDS = 16,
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

static bool may_have_prefix(struct pattern pattern, uint32_t prefix)
{
	return !(((prefix << PREFIX_SHIFT ^ pattern.value) & pattern.mask) >> PREFIX_SHIFT);
}

/* For each prefix, the rows of gt_a64_features that an instruction with it may match. */
static const uint64_t *rows_by_prefix(void)
{
	static uint64_t rows[PREFIXES];
	static bool is_filled;
	for (uint32_t prefix = 0; !is_filled && prefix < G_N_ELEMENTS(rows); prefix++)
		for (const struct gt_feature *row = gt_a64_features; row->mask; row++)
			if (may_have_prefix((struct pattern){ row->mask, row->value }, prefix))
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

/* In a static program it has no name, and is known by the test of a bit in its result. */
static bool is_getauxval(const struct gt_a64_code *code, uint64_t call, uint64_t target)
{
	if (code->object->needed->len)
		return GT_MATCHES(gt_a64_callee(code, target).name, "*getauxval");
	for (int i = 1; i <= CALL_REACH; i++) {
		uint32_t opcode = gt_a64_near(code, call, i);
		// TBZ, TBNZ or UBFX on register 0, or AND or TST with a constant.
		if ((opcode & 0x7e00001f) == 0x36000000 || (opcode & 0x7f8003e0) == 0x53000000 ||
		    (opcode & 0x7f8003e0) == 0x12000000 || (opcode & 0x7f8003e0) == 0x72000000)
			return true;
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
			return is_getauxval(&scan->code, at, target) &&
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

/* The upper halves that instructions of interest have, and for each prefix the bits that they
 * share. */
struct filter {
	uint8_t is_wanted[1 << 16];
	bool has_prefix[PREFIXES];
	struct pattern shared[PREFIXES];
};

static void let_through(struct filter *filter, struct pattern pattern)
{
	for (uint32_t prefix = 0; prefix < PREFIXES; prefix++) {
		struct pattern *shared = &filter->shared[prefix];
		if (!may_have_prefix(pattern, prefix))
			continue;
		uint32_t mask =
			filter->has_prefix[prefix]
				? shared->mask & pattern.mask & ~(shared->value ^ pattern.value)
				: pattern.mask;
		*shared = (struct pattern){ mask, pattern.value & mask };
		filter->has_prefix[prefix] = true;
		for (uint32_t half = prefix << (PREFIX_SHIFT - 16);
		     half >> (PREFIX_SHIFT - 16) == prefix; half++)
			filter->is_wanted[half] |=
				!(((half << 16 ^ pattern.value) & pattern.mask) >> 16);
	}
}

/* Every file of an image is scanned for the same board, so the last filter is kept. */
static const struct filter *filter_for(uint64_t lacking)
{
	static struct filter filter;
	static uint64_t made_for = UINT64_MAX;
	if (made_for == lacking)
		return &filter;
	memset(&filter, 0, sizeof filter);
	for (const struct gt_feature *row = gt_a64_features; row->mask; row++)
		if (lacking >> (row - gt_a64_features) & 1)
			let_through(&filter, (struct pattern){ row->mask, row->value });
	let_through(&filter, loads_hwcap);
	let_through(&filter, loads_hwcap2);
	let_through(&filter, reads_id_register);
	made_for = lacking;
	return &filter;
}

static uint32_t word_at(const uint8_t *bytes, size_t index)
{
	uint32_t word;
	memcpy(&word, bytes + index * GT_A64_BYTES, sizeof word);
	return GUINT32_FROM_LE(word);
}

/* A bit for each of 64 words, set if its upper half may be of interest. The first is the highest.
 */
static uint64_t sift(const uint8_t *bytes, const struct filter *filter)
{
	uint64_t bits = 0;
#pragma GCC unroll 64
	for (size_t i = 0; i < BLOCK_WORDS; i++) {
		uint16_t half;
		memcpy(&half, bytes + i * GT_A64_BYTES + sizeof half, sizeof half);
		bits = 2 * bits + filter->is_wanted[GUINT16_FROM_LE(half)];
		if (i % LINE_WORDS == 0)
			__builtin_prefetch(bytes + i * GT_A64_BYTES + PREFETCH_BYTES);
	}
	return bits;
}

/* A large library has a hundred million instructions, so most must be passed over without a branch.
 */
static void scan_block(struct gt_a64_scan *scan, uint64_t start, const struct filter *filter)
{
	const uint8_t *bytes = scan->code.bytes + (start - scan->code.start);
	uint64_t count = (scan->code.end - start) / GT_A64_BYTES;
	for (uint64_t bits = count >= BLOCK_WORDS ? sift(bytes, filter) : ~(UINT64_MAX >> count);
	     bits;) {
		unsigned place = (unsigned)__builtin_clzll(bits);
		bits ^= UINT64_C(1) << (BLOCK_WORDS - 1 - place);
		uint32_t opcode = word_at(bytes, place), prefix = opcode >> PREFIX_SHIFT;
		if (matches(opcode, filter->shared[prefix]))
			examine(scan, start + (uint64_t)place * GT_A64_BYTES, opcode,
				rows_by_prefix()[prefix]);
	}
}

bool gt_a64_scan_run(struct gt_a64_scan *scan, struct gt_dso *object, const struct gt_board *board)
{
	if (!gt_a64_code_open(object, &scan->code))
		return false;
	scan->sites = g_array_new(FALSE, FALSE, sizeof(uint64_t));
	scan->lacking = board->lacking_a64;
	const struct filter *filter = filter_for(scan->lacking);
	for (uint64_t done = 0; done < scan->code.end - scan->code.start;) {
		scan_block(scan, scan->code.start + done, filter);
		done += (uint64_t)BLOCK_WORDS * GT_A64_BYTES;
		if (done % BYTES_PER_RELEASE == 0)
			gt_dso_release_pages(object);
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
