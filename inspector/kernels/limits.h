/* Bounds on models and registries. docs/limits.md lists them. */
#ifndef GT_KERNELS_LIMITS_H
#define GT_KERNELS_LIMITS_H
#include "common/freestanding/limits.h"

enum {
	GT_MAX_MESSAGE_DEPTH = 100, /**< As in protobuf itself. */
	GT_MAX_MESSAGES = 1 << 24,
	GT_MAX_KEPT_BYTES = 256 << 20, /**< The size of a model without its weights. */
	GT_MAX_VALUE_BYTES = 1024,     /**< A longer string attribute is cut. */
	GT_MAX_ZERO_BYTES = 64 << 10,  /**< A larger tensor is not looked at. */
	GT_MAX_ATTRIBUTES = 4096,      /**< Per node or call. */
	GT_MAX_BODIES = 1 << 16,       /**< Functions, once for each way that they are called. */
	GT_MAX_REGISTRY_BYTES = 64 << 20,
};

#endif
