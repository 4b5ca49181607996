#include "symbolcheck/board/features.h"

#define LSE "atomics", "LSE atomics (ARMv8.1)"
#define DOT "asimddp", "the dot product (ARMv8.2)"
#define HALF "asimdhp", "half-precision arithmetic (FP16, ARMv8.2)"
#define FHM "asimdfhm", "half-precision multiply-add (FHM, ARMv8.2)"
#define FCMA "fcma", "complex arithmetic (ARMv8.3)"
#define FRINT "frint", "FRINT32 and FRINT64 (ARMv8.5)"
#define SHA1 "sha1", "the SHA-1 instructions"
#define SHA2 "sha2", "the SHA-256 instructions"
#define I8MM "i8mm", "8-bit matrix multiplication (ARMv8.6)"
#define BF16 "bf16", "bfloat16 (ARMv8.6)"
#define RDM "asimdrdm", "rounding multiply-accumulate (ARMv8.1)"
#define V7 "armv7", "ARMv7"
#define V8 "armv8", "ARMv8"
#define THUMB2 "armv7", "Thumb-2 (ARMv7)"
#define VFP4 "vfpv4", "fused multiply-add (VFPv4)"
#define NEON "neon", "NEON"

/* From the encoding tables of the Arm Architecture Reference Manual. The first match counts. */
const struct gt_feature gt_a64_features[] = {
	{ 0x3ffffc00, 0x38bfc000, "lrcpc", "LDAPR (RCpc, ARMv8.3)" },
	{ 0x3f200c00, 0x19000000, "ilrcpc", "LDAPUR and STLUR (RCpc, ARMv8.4)" },
	{ 0x3b200c00, 0x19000400, "mops", "the memory copy instructions (ARMv8.8)" },
	{ 0x3f200c00, 0x38200000, LSE },
	{ 0x3fa07c00, 0x08a07c00, LSE },
	{ 0xbfa07c00, 0x08207c00, LSE },
	{ 0x9fe0fc00, 0x0e809400, DOT },
	{ 0x9fc0f400, 0x0f80e000, DOT },
	{ 0xdfe0f400, 0x4e80a400, I8MM },
	{ 0xbfe0fc00, 0x0e809c00, I8MM },
	{ 0xbf40f400, 0x0f00f000, I8MM },
	{ 0xbf60fc00, 0x2e40fc00, BF16 },
	{ 0xffe0fc00, 0x6e40ec00, BF16 },
	{ 0xbf40f400, 0x0f40f000, BF16 },
	{ 0xbffffc00, 0x0ea16800, BF16 },
	{ 0xfffffc00, 0x1e634000, BF16 },
	{ 0xbf20f400, 0x2e008400, RDM },
	{ 0xff20f400, 0x7e008400, RDM },
	{ 0xbf00d400, 0x2f00d000, RDM },
	{ 0xff00d400, 0x7f00d000, RDM },
	{ 0x9f60c400, 0x0e400400, HALF },
	{ 0xdf60c400, 0x5e400400, HALF },
	{ 0x9f7e0c00, 0x0e780800, HALF },
	{ 0xdf7e0c00, 0x5e780800, HALF },
	{ 0x9fc03400, 0x0f001000, HALF },
	{ 0xdfc03400, 0x5f001000, HALF },
	{ 0xbf7fcc00, 0x0e30c800, HALF },
	{ 0xff7fcc00, 0x5e30c800, HALF },
	{ 0x9ff0e400, 0x0f10e400, HALF },
	{ 0xdff0e400, 0x5f10e400, HALF },
	{ 0xbff8fc00, 0x0f00fc00, HALF },
	{ 0xbf60fc00, 0x0e20ec00, FHM },
	{ 0xbf60fc00, 0x2e20cc00, FHM },
	{ 0xbfc0b400, 0x0f800000, FHM },
	{ 0xbfc0b400, 0x2f808000, FHM },
	{ 0xbf20c400, 0x2e00c400, FCMA },
	{ 0xbf009400, 0x2f001000, FCMA },
	{ 0xffbe7c00, 0x1e284000, FRINT },
	{ 0x9fbfec00, 0x0e21e800, FRINT },
	{ 0xfffffc00, 0x1e7e0000, "jscvt", "FJCVTZS (ARMv8.3)" },
	// Converting from half precision is in the base set, unlike the rest of the next row.
	{ 0xffff7c00, 0x1ee24000, NULL },
	{ 0x7ec00000, 0x1ec00000, "fphp", "half-precision arithmetic (FP16, ARMv8.2)" },
	{ 0x1e000000, 0x04000000, "sve", "SVE" },
	{ 0x9e000000, 0x80000000, "sme", "SME" },
	{ 0x7fe0e000, 0x1ac04000, "crc32", "CRC32" },
	{ 0xffffcc00, 0x4e284800, "aes", "the AES instructions" },
	{ 0xbfe0fc00, 0x0ee0e000, "pmull", "64-bit polynomial multiplication" },
	{ 0xffe0cc00, 0x5e000000, SHA1 },
	{ 0xffffec00, 0x5e280800, SHA1 },
	{ 0xffe0cc00, 0x5e004000, SHA2 },
	{ 0xfffffc00, 0x5e282800, SHA2 },
	{ 0xff000000, 0xce000000, "sha3", "SHA-3, SHA-512, SM3 or SM4 (ARMv8.2)" },
	{ 0xfffffbff, 0xd65f0bff, "paca", "pointer authentication (ARMv8.3)" },
	{ 0 },
};

_Static_assert(G_N_ELEMENTS(gt_a64_features) <= GT_MOST_A64_FEATURES, "a row is a bit in a word");

/* Floating point is encoded alike in ARM and Thumb. */
static const struct gt_feature floating[] = {
	{ 0xff000e00, 0xfe000a00, V8 },
	{ 0x0fb00e10, 0x0ea00a00, VFP4 },
	{ 0x0fb00e10, 0x0e900a00, VFP4 },
	{ 0x0fb00ef0, 0x0eb00a00, "vfpv3", "VFPv3" },
	{ 0x0f900f5f, 0x0e800b10, NEON },
	{ 0x0c000e00, 0x0c000a00, "vfp", "VFP, with the registers that it names" },
	{ 0 },
};

static const struct gt_feature arm[] = {
	{ 0xff800f10, 0xf2000c10, VFP4 },
	{ 0xfe000000, 0xf2000000, NEON },
	{ 0xff100000, 0xf4000000, NEON },
	{ 0xffffff80, 0xf57ff000, V7 },
	{ 0x0fd000f0, 0x07100010, "idiva", "hardware division" },
	{ 0x0fb00000, 0x03000000, V7 },
	{ 0x0fa00070, 0x07a00050, V7 },
	{ 0x0fe00070, 0x07c00010, V7 },
	{ 0x0ff000f0, 0x00600090, V7 },
	{ 0x0fff0ff0, 0x06ff0f30, V7 },
	{ 0x0f800df0, 0x01800c90, V8 },
	{ 0x0f800ff0, 0x01800e90, V8 },
	{ 0x0f800ff0, 0x01800f90, "armv6", "exclusive accesses (ARMv6K)" },
	{ 0 },
};

static const struct gt_feature thumb[] = {
	{ 0xff800f10, 0xef000c10, VFP4 },
	{ 0xef000000, 0xef000000, NEON },
	{ 0xff100000, 0xf9000000, NEON },
	{ 0xffd000f0, 0xfb9000f0, "idivt", "hardware division" },
	{ 0xffe00080, 0xe8c00080, V8 },
	{ 0xfffff500, 0x0000b100, THUMB2 },
	{ 0xffffff00, 0x0000bf00, THUMB2 },
	{ 0 },
};

static const struct gt_feature *look_up(const struct gt_feature *table, uint32_t opcode)
{
	while (table->mask && (opcode & table->mask) != table->value)
		table++;
	return table->name ? table : NULL;
}

const struct gt_feature *gt_feature_of_a64(uint32_t opcode)
{
	return look_up(gt_a64_features, opcode);
}

const struct gt_feature *gt_feature_of_arm(uint32_t opcode)
{
	const struct gt_feature *feature = look_up(arm, opcode);
	return feature ? feature : look_up(floating, opcode);
}

const struct gt_feature *gt_feature_of_thumb(uint32_t opcode)
{
	static const struct gt_feature wide = { 0, 0, THUMB2 };
	const struct gt_feature *feature = look_up(thumb, opcode);
	if (feature || opcode <= UINT16_MAX)
		return feature;
	feature = (opcode & 0xec000000) == 0xec000000 ? look_up(floating, opcode) : NULL;
	return feature ? feature : &wide;
}
