#include "common/freestanding/tensorflow/types.h"

#include <inttypes.h>
#include <stdio.h>

enum {
	REFERENCE_OFFSET = 100
};

// By their numbers in types.proto.
static const char *const names[] = {
	NULL,
	"float",
	"double",
	"int32",
	"uint8",
	"int16",
	"int8",
	"string",
	"complex64",
	"int64",
	"bool",
	"qint8",
	"quint8",
	"qint32",
	"bfloat16",
	"qint16",
	"quint16",
	"uint16",
	"complex128",
	"half",
	"resource",
	"variant",
	"uint32",
	"uint64",
	"float8_e5m2",
	"float8_e4m3fn",
	"float8_e4m3fnuz",
	"float8_e4m3b11fnuz",
	"float8_e5m2fnuz",
	"int4",
	"uint4",
	"int2",
	"uint2",
	"float4_e2m1fn",
};

void gt_tf_type_name(int32_t type, char *text, size_t size)
{
	size_t base = (size_t)(type > REFERENCE_OFFSET ? type - REFERENCE_OFFSET : type);
	if (base < sizeof names / sizeof *names && names[base])
		(void)snprintf(text, size, "%s%s", names[base],
			       type > REFERENCE_OFFSET ? "_ref" : "");
	else
		(void)snprintf(text, size, "type %" PRId32, type);
}
