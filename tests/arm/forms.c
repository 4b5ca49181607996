#include "forms.h"

static uint64_t state;

void random_seed(uint64_t seed)
{
	state = seed;
}

uint32_t random_below(uint32_t bound)
{
	state = state * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)((state >> 32) * bound >> 32);
}

static uint32_t coin(void)
{
	return random_below(2);
}

/* One of r0 to r12 that is not in the mask @p taken. */
static uint32_t register_outside(uint32_t taken)
{
	uint32_t number = random_below(SP);
	while (taken >> number & 1)
		number = random_below(SP);
	return number;
}

/* @p type is bit 23 and bits 11 to 8. */
static void neon(struct access *access, uint32_t type, uint32_t loads, uint32_t shape)
{
	uint32_t first = random_below(32 - 6); // The widest list spans seven registers.
	uint32_t after[] = { PC, SP, register_outside(1U << access->base) };
	access->opcode = (access->is_thumb ? 0xf9000000 : 0xf4000000) | type >> 4 << 23 |
			 first >> 4 << 22 | loads << 21 | (uint32_t)access->base << 16 |
			 (first & 15) << 12 | (type & 15) << 8 | shape << 4 |
			 after[random_below(3)];
	access->period = 32;
}

static void neon_structures(struct access *access)
{
	neon(access, access->round % 11, access->round % 2,
	     random_below(4) << 2 | (1 + random_below(3)));
}

static void neon_one_lane(struct access *access)
{
	static const uint32_t types[] = { 1, 3, 4, 5, 7, 8, 9, 11 }; // The rest take no hint.
	uint32_t type = types[access->round / 2 % 8];
	uint32_t hint = type >= 8 ? 1 + random_below(3) : 1;
	neon(access, 16 | type, access->round % 2, random_below(16) | hint);
	access->period = 16;
}

static void neon_all_lanes(struct access *access)
{
	neon(access, 28 | random_below(4), 1, random_below(16) | 1);
	access->period = 16;
}

static void vfp(struct access *access, uint32_t mode, uint32_t is_double, uint32_t first,
		uint32_t words)
{
	uint32_t low = is_double ? first & 15 : first >> 1,
		 odd = is_double ? first >> 4 : first & 1;
	access->opcode = 0xec000a00 | mode << 20 | odd << 22 | (uint32_t)access->base << 16 |
			 low << 12 | is_double << 8 | words;
}

static void vfp_one(struct access *access)
{
	vfp(access, 0x10 | coin() << 3 | coin(), coin(), random_below(32), random_below(256));
}

static void vfp_list(struct access *access, uint32_t mode)
{
	uint32_t is_double = coin(), first = random_below(32), room = 32 - first;
	uint32_t count = 1 + random_below(is_double && room > 16 ? 16 : room);
	vfp(access, mode, is_double, first, count << is_double);
}

static void vfp_many(struct access *access)
{
	static const uint32_t modes[] = { 0x08, 0x0a, 0x12 };
	vfp_list(access, modes[random_below(3)] | coin());
}

static void vfp_stack(struct access *access)
{
	access->base = SP;
	vfp_list(access, coin() ? 0x12 : 0x0b);
}

static void pair(struct access *access)
{
	static const uint32_t modes[] = { 0x10, 0x12, 0x00 }; // offset, before, after
	uint32_t mode = modes[random_below(3)], loads = coin(), distance = random_below(256);
	uint32_t first = access->is_thumb ? register_outside(0) : 2 * random_below(6);
	uint32_t second = access->is_thumb ? register_outside(1U << first) : first + 1;
	uint32_t data = 1U << first | 1U << second;
	uint32_t base = loads && mode == 0x10 && coin() ? first : register_outside(data);
	uint32_t common = (mode | coin() << 3) << 20 | base << 16 | first << 12;
	access->base = (int)base;
	if (access->is_thumb) {
		access->opcode = 0xe8400000 | common | (uint32_t)!mode << 21 | loads << 20 |
				 second << 8 | distance;
	} else if (coin()) {
		access->opcode = 0xe04000d0 | common | (uint32_t)!loads << 5 | distance >> 4 << 8 |
				 (distance & 12);
	} else {
		access->index = (int)register_outside(data | 1U << base);
		access->opcode =
			0xe00000d0 | common | (uint32_t)!loads << 5 | (uint32_t)access->index;
	}
}

/* @p mode is bits 24 to 20. */
static void list(struct access *access, uint32_t mode)
{
	bool loads = mode & 1, writes_back = mode & 2, up = mode & 8, before = mode & 16;
	uint32_t base = 1U << access->base, list = 0;
	while (__builtin_popcount(list) < 2)
		list = random_below(1 << 15) & ~(1U << SP) & ~(loads && !writes_back ? 0 : base);
	access->loads_pc = loads && coin();
	if (access->loads_pc)
		list = (list & ~(1U << 14)) | 1U << PC;
	access->pc_offset = up ? 4 * (__builtin_popcount(list) - !before) : -4 * before;
	access->opcode = 0xe8000000 | mode << 20 | (uint32_t)access->base << 16 | list;
}

static void multiple(struct access *access)
{
	uint32_t up = coin(), before = access->is_thumb ? !up : coin();
	list(access, before << 4 | up << 3 | random_below(4));
}

static void multiple_stack(struct access *access)
{
	access->base = SP;
	list(access, coin() ? 0x12 : 0x0b);
}

static void narrow_multiple(struct access *access)
{
	uint32_t base = random_below(8), loads = coin(), list = 0;
	while (!list)
		list = random_below(256) & ~(loads ? 0 : 1U << base);
	access->is_thumb = access->is_narrow = true;
	access->base = (int)base;
	access->opcode = 0xc000 | loads << 11 | base << 8 | list;
}

static void narrow_stack(struct access *access)
{
	uint32_t loads = coin(), link = coin(), list = 1 + random_below(255);
	access->is_thumb = access->is_narrow = true;
	access->base = SP;
	access->loads_pc = loads && link;
	access->pc_offset = 4 * __builtin_popcount(list);
	access->opcode = 0xb400 | loads << 11 | link << 8 | list;
}

struct access access_make(unsigned number)
{
	static const struct {
		const char *name;
		void (*make)(struct access *access);
	} forms[] = {
		{ "vector-neon-structures", neon_structures },
		{ "vector-neon-one-lane", neon_one_lane },
		{ "vector-neon-all-lanes", neon_all_lanes },
		{ "vector-vfp-one", vfp_one },
		{ "vector-vfp-many", vfp_many },
		{ "vector-vfp-stack", vfp_stack },
		{ "core-pair", pair },
		{ "core-multiple", multiple },
		{ "core-multiple-stack", multiple_stack },
		{ "core-narrow-multiple", narrow_multiple },
		{ "core-narrow-stack", narrow_stack },
	};
	unsigned count = sizeof forms / sizeof *forms, form = number / 2 % count;
	struct access access = { .form = forms[form].name,
				 .round = number / 2 / count,
				 .is_thumb = number % 2,
				 .base = (int)register_outside(0),
				 .index = NONE,
				 .period = 4 };
	forms[form].make(&access);
	return access;
}
