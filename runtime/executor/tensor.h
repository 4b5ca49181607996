/* Tensors: short vectors that are passed by value. */
#ifndef EX_TENSOR_H
#define EX_TENSOR_H
#include <stdbool.h>
#include <stdint.h>

enum {
	EX_MAX_ELEMENTS = 32
};

enum ex_type {
	EX_NONE, /**< A tensor of this type is dead: it stands for a branch that was not taken. */
	EX_FLOAT,
	EX_INT32,
	EX_ANY, /**< Only in the description of a kernel. */
};

struct ex_tensor {
	enum ex_type type;
	uint32_t count;
	union {
		float floats[EX_MAX_ELEMENTS];
		int32_t ints[EX_MAX_ELEMENTS];
	};
};

static inline const char *ex_type_name(enum ex_type type)
{
	return type == EX_FLOAT ? "float" : type == EX_INT32 ? "int32" : "none";
}

static inline struct ex_tensor ex_float(float value)
{
	return (struct ex_tensor){ .type = EX_FLOAT, .count = 1, .floats = { value } };
}

static inline struct ex_tensor ex_int32(int32_t value)
{
	return (struct ex_tensor){ .type = EX_INT32, .count = 1, .ints = { value } };
}

/** False, with @p sum unchanged, if the two differ in type or length. Integers wrap. */
static inline bool ex_tensor_add(struct ex_tensor *sum, const struct ex_tensor *term)
{
	if (sum->type != term->type || sum->count != term->count)
		return false;
	for (uint32_t i = 0; i < sum->count; i++) {
		if (sum->type == EX_FLOAT)
			sum->floats[i] += term->floats[i];
		else
			sum->ints[i] = (int32_t)((uint32_t)sum->ints[i] + (uint32_t)term->ints[i]);
	}
	return true;
}

#endif
