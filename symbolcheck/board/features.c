#include "symbolcheck/board/features.h"

#define LSE "atomics", "LSE atomics (ARMv8.1)"
#define DOT "asimddp", "the dot product (ARMv8.2)"
#define HALF "asimdhp", "half-precision arithmetic (ARMv8.2)"
#define I8MM "i8mm", "8-bit matrix multiplication (ARMv8.6)"
#define BF16 "bf16", "bfloat16 (ARMv8.6)"
#define RDM "asimdrdm", "rounding multiply-accumulate (ARMv8.1)"
#define V7 "armv7", "ARMv7"
#define V8 "armv8", "ARMv8"
#define THUMB2 "armv7", "Thumb-2 (ARMv7)"
#define VFP4 "vfpv4", "fused multiply-add (VFPv4)"
#define NEON "neon", "NEON"

/* From the encoding tables of the Arm Architecture Reference Manual. The first match counts. */
static const struct gt_feature a64[] = {
	{ 0x3ffffc00, 0x38bfc000, "lrcpc", "LDAPR (ARMv8.3)" },
	{ 0x3f200c00, 0x19000000, "ilrcpc", "LDAPUR and STLUR (ARMv8.4)" },
	{ 0x3f200c00, 0x38200000, LSE },
	{ 0x3fa07c00, 0x08a07c00, LSE },
	{ 0xbfa07c00, 0x08207c00, LSE },
	{ 0x9fe0fc00, 0x0e809400, DOT },
	{ 0x9fc0f400, 0x0f80e000, DOT },
	{ 0xdfe0f400, 0x4e80a400, I8MM },
	{ 0xbfe0fc00, 0x0e809c00, I8MM },
	{ 0xbf60ec00, 0x2e40ec00, BF16 },
	{ 0xfffffc00, 0x1e634000, BF16 },
	{ 0xbf20f400, 0x2e008400, RDM },
	{ 0x9f60c400, 0x0e400400, HALF },
	{ 0x9fc03400, 0x0f001000, HALF },
	{ 0xfffffc00, 0x1e7e0000, "jscvt", "FJCVTZS (ARMv8.3)" },
	{ 0x7ec00000, 0x1ec00000, "fphp", "half-precision arithmetic (ARMv8.2)" },
	{ 0x1e000000, 0x04000000, "sve", "SVE" },
	{ 0x9e000000, 0x80000000, "sme", "SME" },
	{ 0x7fe0e000, 0x1ac04000, "crc32", "CRC32" },
	{ 0xffffcc00, 0x4e284800, "aes", "AES" },
	{ 0xff008000, 0x5e000000, "sha2", "SHA-1 and SHA-2" },
	{ 0xff000000, 0xce000000, "sha3", "SHA-3 and SHA-512 (ARMv8.2)" },
	{ 0xfffffbff, 0xd65f0bff, "paca", "pointer authentication (ARMv8.3)" },
	{ 0 },
};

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
	while (table->name && (opcode & table->mask) != table->value)
		table++;
	return table->name ? table : NULL;
}

const struct gt_feature *gt_feature_of_a64(uint32_t opcode)
{
	return look_up(a64, opcode);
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
